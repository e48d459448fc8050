"""This is the one answer to "what would this free?", for the report, `why` and `free` alike."""

import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from dataclasses import replace
from functools import partial
from types import FunctionType
from typing import Any, NamedTuple

from .._analysis import retained_size
from .._analysis.retainer_sets import NATIVE, RetainerSet
from .._analysis.what_if import CacheEntry, Change, WhatIf
from .._heap import static
from .._heap.referents import referents
from .._libraries.internal_parts import Compiler, Liveness
from .._model.basics import lazy
from .._model.block import Block
from .._model.blocks import Blocks
from .._model.outcomes import Note
from .._model.sizes import SMALL, TINY
from .._model.snapshot import bytes_of
from .python_objects import PythonObjectSizes
from .scan import Scan


class WouldFree(NamedTuple):
    """This is what `free` does when it is given some roots."""

    dropped: set[int]
    """Those roots, and the history that goes with them."""
    dying: Sequence[RetainerSet] = ()
    """The sets of roots whose blocks all die. Garbage is always among them."""
    cached: Set[Block] = frozenset()
    """The blocks that die too, since libraries' caches let go of them."""
    nbytes: int = 0
    """Of both kinds of blocks."""
    python: int | None = None
    clearings: Sequence[Callable[[], object]] = ()
    """The calls that drop stale cache entries, if that was asked for."""
    doubts: Sequence[Note] = ()
    """What may go besides, and is not promised."""


class ReleaseSimulator:
    """This works out on the graph of a whole heap what would die. It changes nothing."""

    def __init__(self, scan: Scan, python: PythonObjectSizes | None) -> None:
        self._scan, self._python = scan, python
        self._heap, self._libraries = scan.heap, scan.libraries

    @lazy
    def plain(self) -> WhatIf:
        """This is quicker, but takes a weak cache for a holder like any other."""
        return WhatIf(self._heap.holdings, {}, self._scan.verdicts.routes.pinned)

    @lazy
    def through_caches(self) -> WhatIf:
        caches = dict(self._weak_caches())
        return WhatIf(self._heap.holdings, caches, self._scan.verdicts.routes.pinned)

    def would_free(self, roots: Iterable[int], *, caches: bool = False) -> WouldFree:
        freed, doubts, python = self._buffers_freed(roots), [], None
        dropped = freed.dropped
        if caches:
            clearings, stale, unsure = self.stale_caches(dropped)
            nbytes = freed.nbytes + bytes_of(stale - freed.cached)
            freed = freed._replace(cached=stale | freed.cached, nbytes=nbytes, clearings=clearings)
            if unsure:
                doubts.append(Note("more with caches", unsure))
        if self._python is not None:
            objects = self._python.objects.sizes
            python = sum(map(objects.__getitem__, retained_size.dying(dropped, objects)))
            if (unclear := self._unclear(dropped, self._python)) >= TINY:
                doubts.append(Note("more with function", unclear))
        return freed._replace(python=python, doubts=doubts)

    def freed_indirectly(self) -> dict[str, int]:
        """Returns `would_free` without garbage, for each name where buffers' roots do not tell it.

        Those are the keys of weak caches, and the variables that share objects with history.
        """
        if self._python is None:
            return {}
        scan, objects = self._scan, self._python.objects
        roots = [k.variables[0] for k in objects.large() if k.history and len(k.variables) == 1]
        for keepers in map(RetainerSet, {tuple(sorted(k)) for k in self._keepers.values() if k}):
            roots += keepers.deciding if len(scan.names_of(keepers.deciding)) == 1 else ()
        garbage = sum(size for held_by, size in scan.sizes.items() if held_by.holder == "garbage")
        names = scan.deadline.each(scan.names_of(filter(scan.source, roots)), 16)
        return {n: self._buffers_freed(scan.roots_named[n]).nbytes - garbage for n in names}

    def released_with(self, roots: Collection[int], nodes: Collection[int] = ()) -> set[Block]:
        """Returns the blocks in weak caches that die with `roots` and the objects at `nodes`."""
        if not (nodes and self._in_caches):
            return {block for block, kept in self._keepers.items() if kept.issubset(roots)}
        return self.through_caches.those_that_die(
            self._in_caches, Change(set(roots), dead=set(nodes))
        )

    @property
    def may_have_stale_caches(self) -> bool:
        """Whether they can hold enough to be worth the several searches that find them."""
        held_by, compilers = self._scan.verdicts.held_by, self._compilers
        blocks = self._in_caches.union(self._native.where(lambda block: block.library in compilers))
        return sum(block.nbytes for block in blocks if held_by[block].holder != "user") >= SMALL

    def stale_caches(self, dropped: set[int]) -> tuple[list[Callable[[], object]], set[Block], int]:
        """Finds the cache entries of the user's functions that nothing else holds.

        Returns the calls that drop them, the blocks that die, and the bytes that may die besides.
        """
        heap, change = self._heap, Change(dropped)
        used = self.through_caches.in_use(dropped, self._strong_caches)
        own = set(map(id, self._scan.formatter.namespaces_of_the_user()))

        def is_dead(value: object) -> bool:
            return any(used[node] == 0 for node in heap.nodes_of([value]))

        def is_lost_function(value: object) -> bool:
            return type(value) is FunctionType and id(value.__globals__) in own and is_dead(value)

        functions = heap.instances(self._libraries.is_compiled_function)
        liveness = Liveness(functions, is_dead, is_lost_function)
        clearings = self._libraries.all_of(Compiler.clearings, liveness)
        for clearing in clearings:
            change.dead.update(heap.nodes_of(clearing.emptied))
            change.let_go.update(heap.nodes_of(clearing.let_go))
        dying = partial(self.through_caches.those_that_die, self._in_caches.union(self._native))
        blocks, calls = dying(change), [clearing.call for clearing in clearings]
        arrays = set(filter(heap.holdings.graph.external_refs.__getitem__, heap.holdings.claimants))
        if not (calls and arrays):
            return calls, blocks, 0
        at_most = dying(replace(change, let_go=change.let_go | arrays))
        unsure = at_most - blocks - dying(Change(dropped, let_go=arrays))
        return calls, blocks, bytes_of(unsure)

    def _buffers_freed(self, roots: Iterable[int]) -> WouldFree:
        """Returns the buffers that go with the roots, and with the history that shares much."""
        own, sizes = list(filter(self._scan.source, roots)), self._scan.sizes
        objects = self._python.objects.large() if self._python else {}
        dropped = retained_size.dropped_with(own, sizes) | retained_size.dropped_with(own, objects)
        dying, cached = retained_size.dying(dropped, sizes), self.released_with(dropped)
        nbytes = sum(map(sizes.__getitem__, dying)) + bytes_of(cached)
        return WouldFree(dropped, dying, cached, nbytes)

    def _unclear(self, dropped: set[int], python: PythonObjectSizes) -> int:
        """Returns the bytes that compilers keep where nothing shows whose constants they are."""
        unclear = set[Block]()
        for held_by, blocks in self._scan.verdicts.groups.items():
            if held_by.external_roots and dropped.issuperset(held_by.variables + held_by.history):
                names = (self._scan.names.get(root, "") for root in held_by.external_roots)
                if any(name.partition(".")[0] in self._compilers for name in names):
                    unclear.update(blocks)
                elif held_by.external_roots == (NATIVE,):
                    unclear.update(blocks.where(lambda block: block.library in self._compilers))

        def dies(node: int) -> object:
            return retained_size.dying(dropped, python.objects.retainers_of([node]))

        if not (unclear and python.compiled_functions(dies).total()):
            return 0
        return bytes_of(unclear.difference(self._keepers))

    @lazy
    def _compilers(self) -> set[str]:
        return {adapter.name for adapter in self._libraries.having(Compiler.is_compiled_function)}

    @lazy
    def _native(self) -> Blocks:
        return self._scan.blocks_held(lambda held_by: NATIVE in held_by)

    @lazy
    def _strong_caches(self) -> list[int]:
        return self._heap.nodes_of(self._libraries.all_of(Compiler.strong_caches))

    @lazy
    def _keepers(self) -> dict[Block, set[int]]:
        """The blocks that weak caches would let go of, each with the roots that must go."""
        return self.through_caches.keepers(self._in_caches) if self._in_caches else {}

    @lazy
    def _in_caches(self) -> set[Block]:
        """The blocks of a report that a cache leads to. No other that a library holds can die."""
        holdings, routes = self._heap.holdings, self._scan.verdicts.routes
        if not (outside := self._scan.blocks_held(lambda held_by: held_by.external_roots)):
            return set()
        cached = Blocks(holdings.claimed.at(routes.claims_behind(self._is_a_cache)))
        found = set(cached.within(outside))
        above = routes.above(holdings.claimants_of(self._native)) if self._native else ()
        return found.union(self._native) if any(map(self._is_a_cache, above)) else found

    def _is_a_cache(self, node: int) -> bool:
        libraries, cls = self._libraries, self._scan.formatter.weights.class_of(node)
        if cls is None:
            return node in self._strong_caches
        is_weak = cls is weakref.WeakKeyDictionary or libraries.each(Compiler.is_weak_cache, cls)
        return bool(is_weak) or libraries.is_compiled_function(cls) or node in self._strong_caches

    def _weak_caches(self) -> Iterator[tuple[int, list[CacheEntry]]]:
        """Each cache's node, with its entries."""
        heap, find = self._heap, self._heap.find

        def entry(key: object, parts: list[Any]) -> CacheEntry:
            [node, *others] = find(map(id, [key() if type(key) is weakref.ref else None, *parts]))
            return CacheEntry(node, others)

        for cache in heap.instances(lambda cls: cls is weakref.WeakKeyDictionary):
            if type(data := (static.instance_dict(cache) or {}).get("data")) is dict:
                entries = [entry(key, [value]) for key, value in list(data.items())]
                yield find([id(data)])[0], entries
        for cache in heap.instances(partial(self._libraries.each, Compiler.is_weak_cache)):
            runs: list[list[Any]] = [[None]]
            for referent in referents(cache):
                if type(referent) is weakref.ref:
                    runs.append([])
                runs[-1].append(referent)
            yield find([id(cache)])[0], [entry(run[0], run) for run in runs]
