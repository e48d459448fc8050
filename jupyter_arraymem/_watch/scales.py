"""Tells an output budget, cheaply, when it has to look at the history."""

from collections.abc import Callable
from typing import NamedTuple

from .allowance import Allowance

_UNFELT_SECONDS = 0.0075
_FEW_OBJECTS = 500


class Weight(NamedTuple):
    """All that the outputs reach, whoever else holds it."""

    at_most: int
    objects: int
    signature: int
    """It changes with those objects, and when another holder lets go of one."""


class Scales:
    def __init__(self) -> None:
        self._allowance = Allowance(_UNFELT_SECONDS)
        self._weight: Weight | None = None
        self._budget: int | None = None

    @property
    def may_be_over(self) -> bool:
        return self._weight is None or self._weight.at_most > (self._budget or 0)

    def forget(self) -> None:
        """What they last showed has not been acted on."""
        self._weight = None

    def call_for_a_look(
        self, budget: int, weigh: Callable[[], Weight | None], seconds: float, *, changed: bool
    ) -> bool:
        """After a cell that took `seconds`, and `changed` a name or displayed an object."""
        self._allowance.earn(seconds, names_changed=False)
        before, is_news = self._weight, changed or budget != self._budget
        is_dear = before and before.objects > _FEW_OBJECTS and not self._allowance.affordable
        if is_dear and not is_news:
            return False
        self._weight, self._budget = self._allowance.spend(lambda _: weigh()), budget
        return self.may_be_over and (is_news or before is None or before != self._weight)
