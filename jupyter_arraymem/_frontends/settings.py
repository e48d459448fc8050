"""The settings, as traitlets."""

import math
import sys
from typing import TYPE_CHECKING, Any

from traitlets import Bool, Float, TraitError, TraitType, validate
from traitlets.config import Config, Configurable

from .._model.errors import InputError
from .._model.sizes import parse_size
from .._questions.inspector import DEFAULT_TIME_LIMIT


def size_in_bytes(size: str | float | None) -> int | None:
    if size is None:
        return None
    return parse_size(size) if isinstance(size, str) else int(size)


if TYPE_CHECKING:
    _SizeTrait = TraitType[str | float | None, str | float | None]
else:  # It takes no subscript before traitlets 5.10.
    _SizeTrait = TraitType


class _Size(_SizeTrait):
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


class ArrayMem(Configurable):
    """Settings of jupyter-arraymem."""

    track = Bool(True, help="Record the arrays after each cell.").tag(config=True)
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
    explain_oom = Bool(True, help="Report under an out-of-memory error.").tag(config=True)
    time_limit = Float(DEFAULT_TIME_LIMIT, help="Seconds of CPU time for one analysis.").tag(
        config=True
    )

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
