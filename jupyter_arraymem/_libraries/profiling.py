"""These parts of an adapter look inside a computation, for `peak` and `fit`."""

import sys
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import FrameType
from typing import Any, NamedTuple, Protocol, Self

from .._heap.boundary import is_users_file
from .._model.breakdown import AtPeak, Stack
from .._model.outcomes import Note
from .._model.tally import Tally
from .expression import Expression


class Unforeseeable(BaseException):
    """This ends a call that stand-ins cannot serve, past any `except Exception` in it."""

    def __init__(self, reason: Note, stack: Stack | None = None) -> None:
        self.reason, self.stack = reason, users_stack() if stack is None else stack

    @classmethod
    def after(cls, error: BaseException, reason: Note) -> Self:
        return cls(reason, users_stack_of(error))


class Trial(NamedTuple):
    """A trial is what one trace of a call has shown, on the fullest device."""

    peak: AtPeak
    needs: int
    devices: int = 1
    notes: Sequence[Note] = ()
    guesses: Stack = ()
    """The lines that read a value, and were given NaN."""
    traces: int = 1
    """How often it has run the call's Python."""

    @property
    def reads(self) -> int:
        return max(self.needs - self.peak.nbytes, 0)


class Candidate(NamedTuple):
    """A candidate is a change to a call, which is still to be measured."""

    code: str
    costs: Note
    needs: Callable[[], int]
    traces: int = 1
    """How often measuring it runs the call's Python."""
    overwrites: Collection[int] = ()
    """The addresses of the arrays that are lost by it."""


class Resizing(NamedTuple):
    """This says which arrays are to have another length in a trial."""

    names: Sequence[str] = ()
    axes: Mapping[int, int] = {}
    """By the address of the array."""
    length: int = 0

    def shape_of(self, array: Any) -> tuple[int, ...]:
        axis = self.axes.get(id(array))
        return tuple(self.length if n == axis else own for n, own in enumerate(array.shape))


class Forecaster(Protocol):
    """A forecaster traces one call on stand-ins, which have shapes and no data."""

    def arrays_in(self, value: object, reached: Iterable[object]) -> list[Any]:
        """Returns the arrays of a variable that can be resized. `reached` is all that it holds."""

    def shards(self, array: Any, axis: int) -> int:
        """Returns the number that the axis's length must be a multiple of."""

    def trial(self, resizing: Resizing) -> Trial: ...

    def candidates(self) -> Iterator[Candidate]:
        """Yields the changes that are worth measuring, after the trial of the call as it is."""


class Profiler:
    """This part follows a library's allocations while code runs, or foresees them."""

    def recording(self, tally: Tally) -> AbstractContextManager[object]:
        return nullcontext()

    def forecaster(self, call: Expression, reached: Sequence[object]) -> Forecaster | None:
        """`reached` is all that the call can get at. It is put back after each trial."""
        return None

    def rewinders(self, reached: Iterable[object]) -> Iterable[Callable[[], object]]:
        """Yields what puts its own state back as it is now, such as that of random generators.

        An array that is too large to copy is made read-only until then instead.
        """
        return ()


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """Gives an attribute another value for a while."""
    earlier = getattr(owner, name)
    try:
        setattr(owner, name, value)
        yield
    finally:
        setattr(owner, name, earlier)


def users_stack() -> Stack:
    """Returns the innermost line of the user's that this thread is running."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and not is_users_file(frame.f_code.co_filename):
        frame = frame.f_back
    return () if frame is None else ((frame.f_code.co_filename, frame.f_lineno),)


def users_stack_of(error: BaseException) -> Stack:
    """Returns the user's lines that an error has passed through."""
    frames = traceback.walk_tb(vars(BaseException)["__traceback__"].__get__(error))
    stack = [(frame.f_code.co_filename, line) for frame, line in frames]
    return tuple(place for place in reversed(stack) if is_users_file(place[0]))
