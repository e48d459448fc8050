"""Outside IPython: `__main__`, and the error that the prompt or a test runner has stored."""

import sys
from collections import deque

from .._heap.boundary import module_dict
from . import running
from .host import MOST_GONE, TRACEBACK, Host, Source, is_dunder, keys_of_objects, stored_error

_gone: deque[str] = deque(maxlen=MOST_GONE)


def script_host() -> Host:
    main = module_dict(sys.modules.get("__main__"))
    host = Host(main, _gone, containers=[vars(sys)])
    host.add_variables(main, [key for key in keys_of_objects(main) if not is_dunder(key)])
    if slots := list(stored_error()):
        host.sources.append(Source(TRACEBACK, "traceback", slots))
    running.add_running(host)
    return host
