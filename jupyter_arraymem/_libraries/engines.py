"""Engines are the processes of a cluster that `--engines` runs a command on."""

from collections.abc import Mapping
from typing import Any, ClassVar

from .._model.outcomes import Note


class Engines:
    """This reaches the engines of one cluster, for one command. A library subclasses it."""

    what: ClassVar[str]
    """The objects that lead to such a cluster, as an error names them."""

    def __init__(self, source: Any) -> None:
        """`source` is the user's object."""

    @staticmethod
    def classes() -> tuple[type, ...]:
        """Returns the classes of sources, the plainest first. None unless they are imported."""
        raise NotImplementedError

    @staticmethod
    def as_a_cell(engine: str, code: str) -> str | None:
        """Returns a cell that runs `code` on one engine, if there is such a thing."""
        return None

    def numbers(self, seconds: float, problems: list[Note]) -> list[int]:
        """Returns the engines to ask."""
        raise NotImplementedError

    def evaluate(
        self, code: Mapping[int, str], seconds: float, problems: list[Note]
    ) -> dict[int, Any]:
        """Evaluates an expression on each engine. One that gives no answer in time is left out."""
        raise NotImplementedError

    def close(self) -> None:
        """Closes whatever was opened for this command."""
