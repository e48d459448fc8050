"""This keeps the libraries' own objects out of collections, which they would make slow.

A scan still reaches them through their modules.
"""

import gc
import sys

_modules = 0
"""How many were loaded at the last freeze."""


def freeze_libraries():
    """Call it between tests. It does nothing unless a library has been imported since."""
    global _modules
    if len(sys.modules) > _modules + 20:
        thaw()
        gc.freeze()
        _modules = len(sys.modules)


def thaw():
    """It also leaves no garbage. One collection may only uncover the next lot."""
    global _modules
    _modules = 0
    gc.unfreeze()
    for _ in range(3):
        if not gc.collect():
            break
