"""A sample tells what each variable and each of its parts holds, to compare with the next."""

import sys
import weakref
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from functools import partial
from heapq import nlargest
from itertools import chain, compress, islice
from types import FrameType
from typing import Any

from .._heap import stacks, static, steps
from .._heap.paths import tracked
from .._heap.steps import FRAME_OF
from .._hosts import running
from .._hosts.host import Host
from .._model.block import is_on_host
from .._model.blocks import Blocks, joined
from .._model.path import GRAPH, RetainerPaths
from .._model.peaks import Holding, Location, Sample
from .._scan.scan import QUICKLY, Scan

_MOST_CHILDREN = 64
"""With more, it is a collection: it is what grows, and not its items."""
_FEW = 2
_MOST_PARTS, _MOST_BUFFERS = 500, 100_000
_MOST_ROOTS_OPENED = 32
_TO_A_BASE = (".base", "._base")
_KINDS: tuple[Any, ...] = list, deque, dict, set
_PLAIN = frozenset(map(id, (str, bytes, bytearray, int, float, tuple, list, dict)))
_SHORTEST = 8
_FRAME_OF = {id(cls): attribute for cls, attribute in FRAME_OF}
_MACHINERY = ("IPython.", "threading", "asyncio.", "selectors", f"{__name__.partition('.')[0]}.")
_ByNode = dict[int, int]


def samples(
    scan: Scan, has_changed: Callable[[Location, int], bool], in_libraries: Container[str]
) -> dict[Location, Sample]:
    """Samples each variable, and the parts of those whose bytes have changed.

    The roots named `in_libraries` count only what no variable of the user's holds.
    """
    in_parts: dict[int, list[Blocks]] = defaultdict(list)
    for held_by, blocks in scan.deadline.each(scan.verdicts.groups.items(), 64):
        users = [root for root in held_by.variables if scan.names[root] not in in_libraries]
        for root in users or held_by.variables:
            in_parts[root].append(blocks)
    found, opened = dict[Location, Sample](), dict[int, int]()
    starts, addresses = scan.heap.holdings.starts, scan.heap.holdings.graph.addresses
    held = {root: joined(parts) for root, parts in sorted(in_parts.items())}
    for root, blocks in held.items():
        place, holding = Location(scan.names[root]), Holding(blocks.nbytes, len(blocks))
        is_on_a_device = not all(is_on_host(block.device) for block in blocks.objects[-1:])
        found[place] = Sample(holding, addresses[starts[root][0]], is_on_a_device)
        if len(blocks) <= _MOST_BUFFERS and has_changed(place, holding.nbytes):
            opened.setdefault(starts[root][0], root)  # One name for each object will do.
    largest = nlargest(_MOST_ROOTS_OPENED, opened.values(), lambda root: len(held[root]))
    every = list(chain.from_iterable(scan.heap.arrays.values())) if largest else []
    arrays = dict(zip(map(id, every), every, strict=True))
    wanted = {root: held[root].oldest_first() for root in largest}
    for root, ways in scan.formatter.ways(wanted, QUICKLY).items():
        top, columns = Location(scan.names[root]), _sum_up(ways)
        for place, node, holding in islice(_parts(ways, columns, top), _MOST_PARTS):
            address = addresses[node] if node > 0 else found[top].address
            below = _to_the_largest(ways, columns[0], node) if holding.buffers > _FEW else ()
            met = ((arrays[addresses[n]], size) for n, size in below if addresses[n] in arrays)
            is_a_view = any(_shows_little(scan, array, size) for array, size in met)
            found[place] = Sample(holding, address, found[top].is_on_a_device, is_a_view, True)
    return found


def _shows_little(scan: Scan, array: object, held: int) -> bool:
    """Tells whether a copy of it would take less than half of the bytes that it holds."""
    copies = (each for each in scan.libraries.rewrites(array) if each.kind == "copy")
    return any(2 * sum(window.nbytes for window in copy.windows) < held for copy in copies)


def _to_the_largest(ways: RetainerPaths, nbytes: _ByNode, node: int) -> Iterator[tuple[int, int]]:
    """Yields each node on the way down, with its bytes. Of equal children it takes the last."""
    while children := list(filter(nbytes.get, reversed(ways.paths.below.get(node, ())))):
        node = max(children, key=nbytes.__getitem__)
        yield max(node, 0), nbytes[node]


def _parts(
    ways: RetainerPaths, columns: tuple[_ByNode, ...], top: Location
) -> Iterator[tuple[Location, int, Holding]]:
    """Yields a variable's parts, the nearest first, each with its node."""
    spelled = ways.paths.steps
    pending = [(top, head) for head in ways.paths.heads.values() if columns[0].get(head)][:1]
    for place, node in pending:
        yield place, node, Holding(*(column.get(node, 0) for column in columns))
        _, children = ways.paths.fork_at(node, columns[0])
        if len(children) <= _MOST_CHILDREN:
            named = (child for child in children if spelled[child] not in (GRAPH, *_TO_A_BASE))
            pending += ((Location(place.path + spelled[child], place), child) for child in named)


def _sum_up(ways: RetainerPaths) -> tuple[_ByNode, ...]:
    """For each field of a holding, its figure at each node."""
    paths, sizes, counts = ways.paths, Counter[int](), Counter[int]()
    for block, end in ways.ends.items():
        node = end if end in paths.steps else paths.nearest(end)
        sizes[node] += block.nbytes
        counts[node] += 1
    nbytes = paths.sum_up(dict(sizes))
    graphs = compress(paths.steps, map(GRAPH.__eq__, paths.steps.values()))
    own = {node: nbytes.get(node, 0) for node in graphs}
    return nbytes, paths.sum_up(dict(counts)), paths.sum_up(dict(own), whole=own) if own else {}


def lengths(host: Host) -> Iterator[tuple[Location, Sample]]:
    """Samples the lengths of the collections in variables, or one step below."""
    for source in host.sources:
        if source.holder == "user":
            value = source.slots[0].value()
            for step, part in (("", value), *steps.few_parts(value, _MOST_CHILDREN)):
                kind = next((kind for kind in _KINDS if static.is_a(part, kind)), None)
                if kind is not None and (items := kind.__len__(part)) >= _SHORTEST:
                    place = Location(source.name + step, is_a_length=True)
                    item_bytes = _size_of_an_item(part, kind)
                    yield place, Sample(Holding(items, items), id(part), item_bytes=item_bytes)


def _size_of_an_item(collection: Any, kind: Any) -> int:
    """Estimates it roughly, to tell a list of losses from a list of texts."""
    with suppress(RuntimeError, StopIteration):  # Another thread may be changing it.
        if kind is set:
            return _size(next(set.__iter__(collection)), 2)
        if kind is dict:
            return _size(next(reversed(dict.values(collection))), 2)
        return _size(next(kind.__reversed__(collection)), 2)
    return 0


def _size(value: Any, depth: int) -> int:
    if id(cls := type(value)) not in _PLAIN:
        return 0
    inside = value.values() if cls is dict else value if cls in (tuple, list) else ()
    some = list(islice(inside, _MOST_CHILDREN if depth else 0))
    return sys.getsizeof(value) + sum(_size(item, depth - 1) for item in some)


def add_libraries_calls(host: Host) -> set[str]:
    """Adds the libraries' calls that a cell is in, as any may leak. Returns their roots' names."""
    return running.add_frames(host, stacks.running(partial(_libraries_frames, host)))


def _libraries_frames(host: Host, stack: list[FrameType]) -> list[FrameType]:
    return [
        frame
        for frame in reversed(stack[: min(running.depths_of_the_shell(stack), default=0)])
        if stacks.has_own_locals(frame) and not running.is_users(frame.f_globals, host)
        if type(name := dict.get(frame.f_globals, "__name__")) is str
        if not name.startswith(_MACHINERY)
    ]


class Suspended:
    """These are the user's generators and coroutines, which no variable need hold."""

    def __init__(self) -> None:
        self._known = weakref.WeakSet[Any]()

    def search(self, host: Host, *, everywhere: bool) -> None:
        """Finds new ones: `everywhere`, or quickly among the collector's young objects."""
        for generation in (None,) if everywhere else (0, 1):
            for call in tracked(_FRAME_OF, generation=generation, by_class=True):
                if (frame := _frame(call)) is not None and running.is_users(frame.f_globals, host):
                    self._known.add(call)

    def add_to(self, host: Host) -> None:
        found = filter(None, map(_frame, list(self._known)))
        running.add_frames(host, filter(stacks.has_own_locals, found))


def _frame(call: Any) -> FrameType | None:
    frame: FrameType | None = getattr(call, _FRAME_OF[id(type(call))])
    return frame
