"""This module has the error for bad input, and the log of the failures that are not raised."""

import logging
import traceback
from contextlib import suppress
from typing import NamedTuple

logger = logging.getLogger("jupyter_arraymem")


class InputError(ValueError):
    """A bad argument, target or file. The message names the cause and the way out."""


class NoRoomError(InputError):
    """There is not the memory to do what was asked."""


def log_failure(what: str) -> None:
    """Logs the error that is being handled. It goes as text, since its frames may hold arrays."""
    with suppress(MemoryError):
        if logger.isEnabledFor(logging.DEBUG):
            logger.debug("%s failed.\n%s", what, traceback.format_exc())


class logged(NamedTuple):  # noqa: N801
    """A `with` block whose failure is logged and goes no further, so that it harms no cell."""

    what: str

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        if has_failed := kind is not None and issubclass(kind, Exception):
            log_failure(self.what)
        return has_failed
