"""These are the settings, as traitlets."""

import math
import re
import sys
from typing import TYPE_CHECKING, Any

from traitlets import Bool, Float, TraitError, TraitType, validate
from traitlets.config import Config, Configurable

from .._model.errors import InputError
from .._model.text import parse_size, quoted
from .._scan.scanner import DEFAULT_TIME_LIMIT

_SHARE = re.compile(r"(?P<number>[0-9]+\.?[0-9]*|\.[0-9]+)\s*(?P<percent>%)?")
_LEAST_GUARD = 10**6


def size_in_bytes(size: str | float | None) -> int | None:
    if size is None:
        return None
    return parse_size(size) if isinstance(size, str) else int(size)


if TYPE_CHECKING:
    _SizeTrait = TraitType[str | float | None, str | float | None]
else:  # It takes no subscript before traitlets 5.10.
    _SizeTrait = TraitType


class _Size(_SizeTrait):
    """This trait is a number of bytes, or a size as people type it."""

    info_text = "a size such as '2GiB', a number of bytes, or None"

    def validate(self, obj: Any, value: Any) -> str | float | None:
        if isinstance(value, str):
            try:
                parse_size(value)
            except InputError as error:
                raise TraitError(f"ArrayMem.{self.name}: {error}") from None
            return value
        if type(value) in (int, float) and 0 <= value < math.inf:
            return float(value) if isinstance(value, float) else int(value)
        self.error(obj, value)

    def from_string(self, s: str) -> str | None:
        return None if s == "None" else s


class _Guard(_Size):
    """This trait is a size, or a share of the limit."""

    info_text = "a size such as '12GiB', a share of the limit such as '90%', or None"

    def validate(self, obj: Any, value: Any) -> str | float | None:
        share = _share(value)
        if share is None and not (isinstance(value, str) and "%" in value):
            size = super().validate(obj, value)
            if (size_in_bytes(size) or 0) >= _LEAST_GUARD:
                return size
        elif share is not None and 0 < share <= 1:
            return value if isinstance(value, str) else float(value)
        raise TraitError(
            f"ArrayMem.{self.name}: {quoted(str(value))} is neither a size from 1MB up, such as "
            "'12GiB', nor a share up to 100%, such as '90%'. None turns it off."
        )


def _share(value: object) -> float | None:
    """Reads a share, such as `'90%'` or `0.9`."""
    match = _SHARE.fullmatch(str(value).strip()) if isinstance(value, str | float) else None
    if match is None or not (match["percent"] or float(match["number"]) < 1):
        return None
    return float(match["number"]) / (100 if match["percent"] else 1)


class ArrayMem(Configurable):
    """These are the settings of jupyter-arraymem."""

    track = Bool(True, help="Record the arrays after each cell.").tag(config=True)
    record = Bool(True, help="Keep a small file that tells how this kernel ended.").tag(config=True)
    notice_threshold = _Size(
        "64MiB",
        allow_none=True,
        help="Print a line when history alone has come to hold this much more. None is silent.",
    ).tag(config=True)
    output_budget = _Size(
        None,
        allow_none=True,
        help="Most bytes that outputs alone may hold. With None, nothing is released unasked.",
    ).tag(config=True)
    memory_guard = _Guard(
        None,
        allow_none=True,
        help="Raise MemoryError in a cell that takes the process past this size or share ('90%').",
    ).tag(config=True)
    explain_oom = Bool(True, help="Report under an out-of-memory error.").tag(config=True)
    time_limit = Float(DEFAULT_TIME_LIMIT, help="Seconds of CPU time for one analysis.").tag(
        config=True
    )

    def size_of(self, setting: str, limit: int | None = None) -> int | None:
        """Returns a setting in bytes. None if it is off, or a share of an unknown `limit`."""
        value = getattr(self, setting)
        if setting == "memory_guard" and (share := _share(value)) is not None:
            return int(share * limit) if limit else None
        return size_in_bytes(value)

    @validate("time_limit")
    def _check_time_limit(self, proposal: Any) -> float:
        if not proposal.value > 0:
            raise TraitError(
                f"ArrayMem.time_limit must be a number of seconds above 0, not {proposal.value}."
            )
        return float(proposal.value)


def load_settings(config: Config) -> ArrayMem:
    """A bad value in a config file is refused by itself: the others still apply."""
    settings = ArrayMem()
    for name, value in config.ArrayMem.items():
        try:
            settings.update_config(Config({"ArrayMem": {name: value}}))
        except (TraitError, ValueError) as error:
            print(f"jupyter-arraymem ignores a setting. {error}", file=sys.stderr)
    return settings
