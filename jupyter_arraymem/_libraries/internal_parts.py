"""These parts of an adapter serve only the built-in libraries, and may change freely."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

from .._heap.atomic import Action
from .._heap.capture import Items
from .._heap.deadline import Deadline
from .._model.block import Allocation, FreeMemory, Level, Levels, Usage
from .._model.blocks import Owners
from .._model.breakdown import CompiledProgram, Stack
from .._model.records import Program
from .adapter import Adapter, Allocator


class BulkRead(NamedTuple):
    """A bulk read deals with some arrays at the instant of the capture, so that none is held."""

    classes: list[type]
    arrays: list[Any]
    """The capture puts their instances here. `steps` take out those that they deal with."""
    steps: list[Action]
    owners: Callable[[], Owners] | None = None
    """Once the capture has ended, it gives the plain owners that `steps` took out."""
    held: list[Any] | None = None
    """Those of them that the question wants held."""


class BulkReader(Adapter):
    """This adapter reads many arrays at once, in step with the capture."""

    in_time: Callable[[], bool] = staticmethod(lambda: True)
    """Of the latest capture. One table can have a million buffers, so reading has to heed it."""

    def allocations(self, array: Any) -> Iterable[Allocation]:
        """Reads one array as it does many. A subclass overrides this, or else `allocations_of`."""
        return next(iter(self.allocations_of([array])))

    def begin_capture(self, in_time: Callable[[], bool], hold_all: bool) -> BulkRead | None:
        """Is called first. It may return what to do at the instant of the capture."""
        self.in_time = in_time
        return None

    def meet(self, arrays: list[Any]) -> None:
        """Is called with the arrays that a capture has just met, before any is described."""

    def end_scan(self) -> None:
        """Lets go of whatever `meet` has kept."""

    def keys_of(self, arrays: list[Any]) -> list[Hashable]:
        """Returns each one's key if it owns just that allocation, to spare describing it again."""
        return []

    def split_off_views(self, arrays: list[Any]) -> tuple[list[Any], list[Any], list[Any]]:
        """Returns those that have nothing but one hidden edge, where each leads, and the others."""
        return [], [], arrays

    def referents_of(self, arrays: list[Any]) -> Iterable[tuple[Any, list[object]]]:
        """Yields the arrays that may have hidden edges, each with where they lead."""
        return [(array, self.hidden_referents([array])) for array in arrays]

    def references_of(self, arrays: list[Any], counts: list[int]) -> Iterable[int | None]:
        """Yields `references` for each array."""
        return map(self.references, arrays, counts)

    def items_of(self, arrays: list[Any]) -> Iterable[tuple[Any, Items]]:
        """Yields the arrays that own references to Python objects, each with where those lie."""
        return ()


class DeferredReading(NamedTuple):
    """This is a reading of an allocator that the sampler leaves to the cell's thread."""

    calls: list[Callable[[], Any]]
    """Written in C, so that nothing which follows the user's frames meets them."""
    levels: Callable[[list[Any]], Levels | None]
    """From what they have returned."""


class DeviceAllocator(Allocator):
    """This allocator also knows its peaks, and on which thread it may be asked."""

    def usage(self) -> dict[str, Usage]:
        return {device: level.usage for device, level in (self.levels() or {}).items()}

    def levels(self) -> Levels | None:
        """Returns `usage` with peaks, and resets none. None if this thread must not ask now."""
        return {device: Level(Usage(*usage)) for device, usage in self.usage().items()}

    def deferred_reading(self) -> DeferredReading | None:
        """Returns a reading that the cell's thread may take between any two bytecodes."""
        return None

    def free_memory(self, device: str) -> FreeMemory | None:
        """Asks the driver, on a cell's thread, and only about a device that has been started."""
        return None

    def hides_its_pool(self) -> bool:
        """Tells whether it always has a pool, although `usage` gives no size for it."""
        return False

    def fills_what_has_no_address(self) -> bool:
        """Tells whether its host buffers that have no address are written in full."""
        return False


class Clearing(NamedTuple):
    """A clearing drops cache entries that nothing can hit again."""

    call: Callable[[], object]
    emptied: list[object]
    """What holds nothing afterwards. As a weak key, it has no entry."""
    let_go: list[object]
    """What a compiled cache holds until then."""


class Liveness(NamedTuple):
    """This is what a scan tells a compiler, so that it can find its stale cache entries."""

    compiled_functions: list[Any]
    is_dead: Callable[[object], bool]
    """Whether only caches hold it."""
    is_lost_function: Callable[[object], bool]
    """Whether it is dead, and a function that the user has defined."""


class Compiler:
    """This part tells of compiled programs, and of the caches that keep them."""

    def programs(self, deadline: Deadline) -> list[Program]:
        return []

    def is_compiled_function(self, cls: type) -> bool:
        return False

    def compilations(self, function: Any) -> tuple[str, int] | None:
        """Returns the name of a compiled function's programs, and how many at most it has."""
        return None

    def largest_program(self, function: Any) -> CompiledProgram | None:
        """Returns the one with the highest peak, of those that have been called if any has."""
        return None

    def refused_program(
        self, asked: int, stack: Stack, names: Collection[str]
    ) -> CompiledProgram | None:
        """Returns the one whose request has failed, at `stack`, in a cell that has these names."""
        return None

    def is_weak_cache(self, cls: type) -> bool:
        """Tells whether the collector shows each weak key of such a cache, and then its entry."""
        return False

    def strong_caches(self) -> list[object]:
        """Returns the caches that have no weak keys."""
        return []

    def clearings(self, liveness: Liveness) -> list[Clearing]:
        return []


class BlindSpots:
    """This part tells where a library may hold memory that we cannot see."""

    def is_opaque(self, cls: type) -> bool:
        """Tells whether a class that no adapter handles may hold this library's memory."""
        return False

    def misses_opaque_holders(self) -> bool:
        """Tells whether a buffer that an opaque object holds too may still be promised."""
        return False

    def unmeasured(self, arrays: list[Any]) -> str | None:
        """Returns a warning, if these arrays hold memory that this version of the library hides."""
        return None


class Remote:
    """This part is for a library whose arrays are in the memory of a cluster's workers."""

    def ask_the_cluster(self, seconds: float) -> Iterable[str]:
        """Learns what they hold, before a capture that the user has asked for. Yields warnings."""
        return ()

    def machinery(self) -> dict[str, object]:
        """Returns its clients and workers by name. Their insides are no variable's."""
        return {}

    def is_silent(self) -> bool:
        """Tells whether this scan lacks an answer."""
        return False

    def unfinished(self, instances: Callable[[Callable[[type], bool]], list[Any]]) -> list[Any]:
        """Returns the objects whose work is cancelled when they die. It asks no cluster."""
        return []

    def forget_the_cluster(self) -> None:
        """Is called when that scan ends."""


ANY_ACCELERATOR = ""


class ErrorWords(NamedTuple):
    """These tell a library's out-of-memory errors. Its adapter has them as `error_words`."""

    by_device: Mapping[str, str] = {}
    """A pattern for the message, by kind of device."""
    classes: Mapping[str, str] = {}
    """The kind of device, by the name of an error's class."""
    signature: str = ""
    """Words that mark a message as this library's, whoever raises it."""
    false_alarms: str = ""
    """A pattern for limits that freeing does not help with."""
    needs_str: bool = False
    """Whether only `str` gives the message of its MemoryError."""
