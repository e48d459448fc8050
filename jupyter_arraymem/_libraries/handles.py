"""These libraries keep their data in compiled code that tells no size. Each has a way to let go.

To add one, add a line to `CONTAINERS` or to `OF_MODULES`.
"""

import sys
from collections.abc import Iterator

from .._model.records import Unmeasured
from .container import Container


class Handle(Container):
    """This speaks for a class whose objects hold memory that nothing shows."""

    def __init__(self, closing: str = "") -> None:
        self.closing = closing
        """The call that lets the memory go. With none, it goes with the object."""


CONTAINERS = {
    "_duckdb.DuckDBPyConnection": Handle(".close()"),
    "duckdb.DuckDBPyConnection": Handle(".close()"),
    "lightgbm.Booster": Handle(),
    "lightgbm.Dataset": Handle(),
    "sqlite3.Connection": Handle(".close()"),
    "xgboost.Booster": Handle(),
    "xgboost.DMatrix": Handle(),
}
OF_MODULES = {"duckdb": ("duckdb's default connection", ".close()")}
"""What a module keeps with no Python object for it, and the module's call that lets it go."""


def of_modules() -> Iterator[Unmeasured]:
    """Yields what the imported modules may keep. Asking one would start it."""
    for module, (kind, closing) in OF_MODULES.items():
        if module in sys.modules:
            yield Unmeasured(module, "library", kind, closing)
