"""These remedies keep the values: they copy views, detach graphs, or drop what is attached."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple

from ..._libraries.edits import Call, LossKind, Rewrite, Window, neighbours
from ..._model.basics import grouped, lazy
from ..._model.block import Block
from ..._model.blocks import Blocks
from ..._model.outcomes import Note, said
from ..._model.snapshot import bytes_of
from .draft import Draft, Obstacle, Proven
from .places import Places

_NEARLY_ALL = 0.9
_ATTACHED: tuple[LossKind, ...] = ("host copy", "gradients")
_CANNOT = {
    "copy": Note("cannot copy"),
    "detach": Note("cannot detach"),
    "host copy": Note("cannot shed"),
}


class _Chance(NamedTuple):
    """A chance is a change that one object's library offers."""

    node: int
    change: Rewrite | Call
    is_own: bool
    """Whether it is in the target, and not in another variable that shares its memory."""


class Lightening:
    """This drafts the remedies that libraries offer for the objects above a target's buffers."""

    def __init__(self, places: Places) -> None:
        self._places, self._scan, self._target = places, places.scan, places.target
        self._holdings, self._nodes = places.holdings, places.heap.nodes_of
        self.obstacles: list[Obstacle] = []

    def remedies(self) -> Iterator[Proven | None]:
        by_kind = grouped((chance.change.kind, chance) for chance in self._chances)
        views, host_copies = by_kind["copy"], by_kind["host copy"]
        # A view of a host copy needs both kinds, and neither loses a value.
        least: LossKind = "host copy" if host_copies else "copy"
        yield self._draft_that_helps(least, views + host_copies).prove()
        for kind, every in by_kind.items():
            own = [chance for chance in every if chance.is_own]
            if kind in _ATTACHED and (others := self._holding_only_that(own, views)):
                yield self._draft_that_helps("entry", own + views, partial(_delete, others)).prove()
            if kind in ("copy", "host copy"):
                continue
            if kind == "state" and not self._target.nodes:
                own = every
            # Gradients and state are dropped only from what was asked about.
            narrow = self._draft_that_helps(kind, own).prove()
            is_wider = kind == "detach" and len(own) < len(every)
            wide = self._draft_that_helps(kind, every).prove() if is_wider else None
            is_enough = narrow and wide and narrow.of_the_target >= _NEARLY_ALL * wide.of_the_target
            yield narrow if is_enough or not wide else wide

    def shedding(self, finish: Callable[[Draft], object]) -> Draft | None:
        """Drafts the case where the target is what other arrays have attached to them.

        They shed it, and `finish` makes its other holders let go. None unless most of it needs so.
        """
        arrays = set(self._places.arrays)

        def is_the_targets(node: int) -> bool:
            return self._places.inside[node] > 0 if self._target.nodes else node in arrays

        chances = [
            chance
            for chance in self._chances
            if chance.change.kind in _ATTACHED and not chance.is_own
            if all(map(is_the_targets, self._cut_off(chance)))
        ]
        shed = {node for chance in chances for node in self._cut_off(chance)}
        if 2 * bytes_of(self._blocks_behind(shed)) <= self._target.blocks.nbytes:
            return None
        return self._draft_that_helps(chances[0].change.kind, chances, finish)

    def _holding_only_that(self, chances: list[_Chance], copies: list[_Chance]) -> set[int]:
        """Returns the other variables that hold what the chances shed, and no other buffer.

        One that has a small view of it can have one of the `copies` instead.
        """
        scan, places = self._scan, self._places
        shed = self._blocks_behind({node for chance in chances for node in self._cut_off(chance)})
        groups = scan.verdicts.held_by.group(shed)
        found = {root for held_by in groups for root in held_by.variables} - {self._target.origin}
        if not found:
            return found
        for held_by, nbytes in scan.sizes.items():
            if held_by not in groups or groups[held_by].nbytes < nbytes:
                found.difference_update(held_by.variables)
        starts = self._holdings.starts
        viewing = set(places.routes.above(chance.node for chance in copies) if found else ())
        found = {root for root in found if viewing.isdisjoint(starts[root])}
        return {root for root in found if not any(map(places.is_a_local, starts[root]))}

    @lazy
    def _chances(self) -> list[_Chance]:
        """Those of outer objects come first, and calls before the changes of single arrays."""
        libraries, access = self._scan.libraries, self._places.access
        found, wholes = list[_Chance](), set[int]()
        for node, value in self._scan.deadline.each(access.values.items(), 16):
            is_in_a_whole = (
                wholes and {access.paths.above[node], access.public_owner(node)} & wholes
            )
            if is_in_a_whole or self._is_behind_an_array(node):
                continue
            changes: list[Rewrite | Call] = [*libraries.calls(value), *libraries.rewrites(value)]
            found += (_Chance(node, change, self._places.inside[node] > 0) for change in changes)
            if changes and changes[0].kind == "copy":  # A table's copy is that of its columns.
                wholes.add(node)
        return sorted(found, key=lambda chance: isinstance(chance.change, Rewrite))

    def _is_behind_an_array(self, node: int) -> bool:
        """Tells whether only arrays hold it, as they hold their base. It then goes with them."""
        hidden, places = self._holdings.graph.hidden, self._places
        holders = (each for each in places.routes.retainers(node) if places.in_variables[each] > 0)
        return not places.names_of(node) and all(node in hidden.get(h, ()) for h in holders)

    def _draft_that_helps(
        self,
        kind: LossKind,
        chances: list[_Chance],
        finish: Callable[[Draft], object] | None = None,
    ) -> Draft:
        """Leaves out chances until all that are taken keep the rule, and free something."""
        chances = self._without_harmful_copies(list(filter(self._is_possible, chances)))
        while True:
            draft, taken = self._draft(kind, chances)
            if finish is not None:
                finish(draft)
            if draft.is_too_long:
                useless = sorted(taken, key=self._size)[: len(taken) // 2 + 1]
            else:
                dying, _ = draft.outcome
                useless = list(self._useless(taken, dying))
            if not useless:
                return draft
            left_out = set(map(id, useless))
            chances = [chance for chance in chances if id(chance) not in left_out]

    def _is_possible(self, chance: _Chance) -> bool:
        node, change, _ = chance
        if isinstance(change, Call) or change.in_place:
            return True
        is_small = (2 * each.nbytes < bytes_of(self._blocks_of(each)) for each in change.windows)
        if change.windows and not any(is_small):
            return False
        known = said(change.obstacle) if change.obstacle else None
        if obstacle := known or self._places.obstacle_to_replacing(node):
            self._note(chance, obstacle)
        return not obstacle

    def _without_harmful_copies(self, chances: list[_Chance]) -> list[_Chance]:
        """Leaves out the copies that would save little, or would part two views."""
        every = ((chance, window) for chance in chances for window in _windows(chance))
        shown = {(chance.node, window[1:]): (chance, window) for chance, window in every}
        on_block = grouped((b, view) for view in shown.values() for b in self._blocks_of(view[1]))
        small = {
            b for b, views in on_block.items() if 2 * sum(w.nbytes for _, w in views) < b.nbytes
        }
        chances = [c for c in chances if not _windows(c) or small & self._copied_blocks(c)]
        parted = set[Block]()
        for block in set().union(*map(self._copied_blocks, chances)):
            views = on_block[block]
            pairs = self._scan.deadline.each(neighbours([window for _, window in views]), 64)
            if pair := next(([views[m][0], views[n][0]] for m, n, meet in pairs if meet), None):
                one, other = sorted(pair, key=lambda chance: not chance.is_own)
                self._note(one, Note("overlaps", subject=self._places.access.name(other.node)))
                parted.add(block)
        return [chance for chance in chances if parted.isdisjoint(self._copied_blocks(chance))]

    def _copied_blocks(self, chance: _Chance) -> set[Block]:
        return {block for window in _windows(chance) for block in self._blocks_of(window)}

    def _useless(self, taken: list[_Chance], dying: set[Block]) -> Iterator[_Chance]:
        """Yields those that free nothing, and copies that part a view from a buffer that stays."""
        wanted = dying.intersection(self._target.blocks)
        above = set(self._places.routes.above(self._holdings.claimants_of(wanted)))
        for chance in taken:
            if windows := _windows(chance):
                if not all((own := self._blocks_of(w)) and dying.issuperset(own) for w in windows):
                    yield chance
                continue
            is_asked_for = chance.is_own and chance.change.kind != "host copy"
            if not is_asked_for and above.isdisjoint(self._cut_off(chance)):
                yield chance

    def _draft(self, kind: LossKind, chances: list[_Chance]) -> tuple[Draft, list[_Chance]]:
        """Returns also the chances that it takes. Of an array's, the last frees most."""
        draft, access, taken = Draft(self._places, kind), self._places.access, []
        best = {(chance.node, chance.change.kind): chance for chance in chances}
        for chance in self._scan.deadline.each(best.values(), 64):
            node, change, _ = chance
            if change.cuts and draft.edges_of(change.cuts) <= draft.gone.cuts.keys():
                continue
            if isinstance(change, Call):
                if not draft.call(change, access, node):
                    continue
            elif not change.in_place or (change.suffix and self._is_alone(node, change)):
                draft.replace(node, change)
                draft.kept.update(() if change.windows else self._claims.get(node, ()))
            elif way := access.expression(node):
                draft.edit(way, change, node)
            else:
                continue
            taken.append(chance)
        return draft, taken

    def _is_alone(self, node: int, change: Rewrite) -> bool:
        """Tells whether one plain assignment replaces it, which then reads best."""
        places = self._places
        if change.carried or node in self._in_history or places.obstacle_to_replacing(node):
            return False
        is_frozen = any(slot.is_frozen for place in places.of(node) for slot in place.slots)
        holders = len(places.routes.retainers(node)) + len(places.names_of(node))
        return not is_frozen and holders == 1

    def _note(self, chance: _Chance, obstacle: Note) -> None:
        name, kind = self._places.access.name(chance.node), chance.change.kind
        note = _CANNOT.get(kind, Note("cannot take out"))._replace(subject=name, cause=obstacle)
        self.obstacles.append(Obstacle(kind, note))

    def _size(self, chance: _Chance) -> int:
        """Roughly how much it frees."""
        nodes = [*self._cut_off(chance), *self._nodes(w.owner for w in _windows(chance))]
        return sum(block.nbytes for node in nodes for block in self._claims.get(node, ()))

    def _cut_off(self, chance: _Chance) -> list[int]:
        return self._nodes(held for _, held in chance.change.cuts)

    def _blocks_of(self, window: Window) -> list[Block]:
        return [b for node in self._nodes([window.owner]) for b in self._claims.get(node, ())]

    def _blocks_behind(self, nodes: set[int]) -> Blocks:
        routes, graphs = self._places.routes, self._places.heap.autograd_nodes
        return routes.blocks_below(nodes, graphs) if nodes else Blocks([])

    @lazy
    def _in_history(self) -> set[int]:
        starts = self._holdings.starts
        return {node for root in starts.keys() - self._places.variables for node in starts[root]}

    @lazy
    def _claims(self) -> dict[int, list[Block]]:
        """Of the arrays that the chances bear on."""
        nodes = {chance.node for chance in self._chances}
        for chance in self._chances:
            nodes.update(self._cut_off(chance), self._nodes(w.owner for w in _windows(chance)))
        holdings = self._holdings
        flags = bytes(map(nodes.__contains__, holdings.claimants))
        claims = compress(holdings.claimants, flags), holdings.claimed.select(flags)
        return grouped(zip(*claims, strict=True))


def _delete(variables: set[int], draft: Draft) -> None:
    draft.gone.dropped |= variables


def _windows(chance: _Chance) -> Sequence[Window]:
    return chance.change.windows if isinstance(chance.change, Rewrite) else ()
