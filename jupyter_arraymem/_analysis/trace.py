"""Labels every block with the roots that keep it alive. See docs/verdicts.md."""

from collections.abc import Iterable
from typing import Literal

from .._heap import cycles
from .._heap.deadline import Deadline, OutOfTimeError
from .._heap.graph import are_atoms
from .._heap.walk import Walk
from .._heap.walls import Walls
from . import scan
from .blocks import Block, Claim, blocks_of
from .labels import NATIVE, OUTSIDE, Labels
from .ledger import Ledger
from .libraries import Libraries
from .met import is_noise
from .world import Source, World

Reach = Literal["history", "notebook", "heap"]
"""How far to look. Short of the heap, whatever something else holds too stays `unknown`."""


class Trace:
    """One analysis. It holds parts of the user's heap until it is closed."""

    def __init__(self, world: World, ledger: Ledger, deadline: Deadline) -> None:
        self.world = world
        self.ledger = ledger
        self.libraries = Libraries(ledger, deadline)
        self.libraries.cell = world.walk_cell
        self.graph = self.libraries.graph
        self.walls = Walls(world.walls())
        self.walk_walls = Walls(world.walls())
        self.walk = Walk(self.graph, self.walk_walls)
        self.labels = Labels()
        self.sources: dict[int, Source] = {
            self.labels.add(source.name, source.holder): source for source in world.sources
        }
        self.blocks: dict[Block, int] = {}
        """The result: each block's label."""
        self.library_paths: dict[Block, str] = {}
        self.unmet: list[Claim] = []
        """The arrays that are known to exist, and that no variable or history reaches."""
        self.native_holders: set[int] = set()
        self.complete = True

    def close(self) -> None:
        self.walk.junctions.clear()
        self.libraries.close()
        vars(self).clear()

    def run(self, reach: Reach) -> None:
        strays: list[Claim] = []
        unmet: list[Claim] = []
        try:
            self.libraries.take_census(self.world.cell)
            self._walk_roots(reach)
            if reach == "notebook":
                scan.note_counts(self.libraries)
            if reach == "heap":
                strays = self.unmet_listed()
                unmet = scan.find_unmet(self.libraries, self.walk, strays)
            self.walk.mark([key for key, _ in self.walk.held_from_outside()], OUTSIDE)
            if reach == "heap":
                self.pin_uncollectable_cycles()
        except OutOfTimeError:
            self.complete = False
        self.ledger.fuse()
        self.blocks = self.walked_blocks()
        if not self.complete:
            self._mark(blocks_of(self.ledger.listed_claims()) + list(self.blocks), OUTSIDE)
        elif reach == "heap":
            self.unmet = [c for c in unmet if c.familiar or self._matters(c.blocks[0])]
            self.unmet += self.unmet_listed() if strays else []
            self._mark(blocks_of(self.unmet), OUTSIDE)

    def _matters(self, block: Block) -> bool:
        return block in self.blocks or not is_noise(block)

    def _mark(self, blocks: Iterable[Block], label: int) -> None:
        _add_label(self.blocks, blocks, label)

    def walked_blocks(self) -> dict[Block, int]:
        blocks: dict[Block, int] = {}
        for label, claims in self.walk.claims.items():
            _add_label(blocks, blocks_of(claims), label)
        for lender_id, block in self.lenders():
            if block in blocks:
                blocks[block] |= self.walk.label_of(lender_id) or 0
        return blocks

    def lenders(self) -> list[tuple[int, Block]]:
        """Objects such as `bytes`, which are not arrays but own an array's memory, by id."""
        claims = self.ledger.met.current.values()
        return [(claim.lender_id, claim.blocks[0]) for claim in claims if claim.lender_id]

    def unmet_listed(self) -> list[Claim]:
        unmet = set(self.ledger.listed_claims()).difference(*self.walk.claims.values())
        return [claim for claim in unmet if claim.ref() is not None]

    def pin_uncollectable_cycles(self) -> None:
        if self.libraries.saw_hidden_containers:
            self._pin(cycles.through_hidden_edges)
        if self.walk.cycle_entries() and cycles.heap_is_frozen():
            self._pin(cycles.frozen)

    def _pin(self, find: cycles.Finder) -> None:
        stuck = find(self.graph, self.walk_walls, self.walk.cycle_entries())
        self.native_holders.update(map(id, stuck))
        self.walk.enter(stuck, NATIVE | OUTSIDE, 0)
        stuck.clear()
        self.walk.run()

    def _walk_roots(self, reach: Reach) -> None:
        for bit, source in self.sources.items():
            self._enter(source, bit, as_wall=reach == "history" and source.holder == "user")
        self.walk.run()
        if reach != "history":
            self.ledger.met.end_walk()

    def _enter(self, source: Source, bit: int, *, as_wall: bool) -> None:
        for slot in source.slots:
            value = [slot.value()]
            if as_wall:
                self.walk_walls.add(map(id, value))
            elif not any(are_atoms(value)):
                self.walk.enter(value, bit, slot.references)


def _add_label(labels: dict[Block, int], blocks: Iterable[Block], label: int) -> None:
    added = dict.fromkeys(blocks, label)
    for block in added.keys() & labels.keys():
        added[block] = label | labels[block]
    labels.update(added)
