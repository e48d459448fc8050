"""This module finds, for every block, the roots that keep it alive."""

from array import array
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, compress, count, groupby, islice, repeat
from operator import add, attrgetter, is_not

from .._heap.graph import Columns, Ints, zeros
from .._model.basics import grouped
from .._model.block import Block
from .._model.blocks import Blocks, compact
from .holdings import Holdings, link_lenders
from .retainer_sets import FIRST_LIBRARY, NATIVE, UNKNOWN, RetainerColumn, RetainerSet, RetainerSets
from .retainers import RetainerGraph
from .routes import Routes, search_libraries

Groups = dict[RetainerSet, Blocks]


class BlockRetainers(dict[Block, RetainerSet]):
    """This gives any block's retainer set. Only the blocks that are objects are its keys."""

    def __init__(
        self,
        of_objects: Mapping[Block, RetainerSet],
        claimed: Blocks,
        of_claims: Sequence[RetainerSet],
    ) -> None:
        super().__init__(of_objects)
        self._claimed, self._of_claims = claimed, of_claims

    def __missing__(self, block: Block) -> RetainerSet:
        [held_by] = self._of_rows([self._claimed.table.rows[block]])
        return held_by

    def group(self, blocks: Blocks) -> Groups:
        """The blocks of each retainer set, oldest first."""
        objects: dict[RetainerSet, list[Block]] = defaultdict(list)
        in_order = sorted(blocks.objects, key=attrgetter("serial"))
        for held_by, run in groupby(in_order, self.__getitem__):
            objects[held_by] += run
        rows: dict[RetainerSet, Ints] = defaultdict(partial(array, "i"))
        own_rows = map(rows.__getitem__, self._of_rows(blocks.rows))
        deque(map(array.append, own_rows, blocks.rows), maxlen=0)
        groups = dict(zip(objects, map(Blocks, objects.values()), strict=True))
        for held_by, own in rows.items():
            groups[held_by] = Blocks(objects.get(held_by, []), compact(own), blocks.table)
        return groups

    def _of_rows(self, rows: Sequence[int]) -> Iterable[RetainerSet]:
        every, first = self._claimed.rows, len(self._claimed.objects)
        if len(rows) == len(every):
            return islice(self._of_claims, first, None)
        places = map(bisect_left, repeat(every), rows)
        return map(self._of_claims.__getitem__, map(add, places, repeat(first)))


@dataclass(frozen=True)
class Verdicts:
    """These are all the blocks of one scan, each with the roots that keep it alive."""

    blocks: Blocks
    """Every block that is memory."""
    held_by: BlockRetainers
    groups: Groups
    """The blocks that are worth reporting."""
    routes: Routes
    of_claims: Sequence[RetainerSet]
    """The retainer set of each of the holdings' claimants."""

    def sizes(self) -> dict[RetainerSet, int]:
        return {held_by: blocks.nbytes for held_by, blocks in self.groups.items()}


def judge(holdings: Holdings, *, proven: bool = True) -> Verdicts:
    """Finds each block's roots. Unless the graph is `proven`, only a variable's hold is certain."""
    graph, retainer_sets = holdings.graph, RetainerSets()
    lenders = link_lenders(holdings)
    in_library = search_libraries(holdings, graph)
    in_notebook = graph.unsearched(holdings.boundary)
    sources = graph.search(chain.from_iterable(holdings.starts.values()), in_notebook)
    sources += graph.unseen(in_notebook, in_library)
    del in_notebook
    retainers = RetainerGraph(graph, sources, holdings.claimants, holdings.starts)
    del sources

    unseen = NATIVE if proven and holdings.modules is not None else UNKNOWN
    columns = Columns(graph.loops, graph.deadline)
    of_claims = columns.take(retainers.heads, holdings.claimants)
    by_node = columns.put(zeros(len(graph)), of_claims, of_claims)
    alike = retainers.alike(heads := columns.nonzero(by_node))
    distinct = dict(zip(dict.fromkeys(alike), count(1)))
    by_head = retainers.retainers_of_heads(
        distinct,
        retainer_sets,
        lambda node: None if in_library[node] else unseen,
        None if holdings.modules is None else lenders,
    )
    columns.put(by_node, heads, array("i", map(distinct.__getitem__, alike)))
    table = [retainer_sets.of([unseen]), *map(by_head.__getitem__, distinct)]
    of_each_claim = RetainerColumn(table, columns.translate(of_claims, by_node))
    del by_node, heads, alike
    routes = Routes(holdings, retainers, in_library)
    _add_libraries(holdings, routes, retainer_sets, of_each_claim)
    if not proven:
        table[:] = [retainer_sets.join({each}, [UNKNOWN]) for each in graph.deadline.each(table)]

    claimed = holdings.claimed
    by_block = _join_by_block(holdings, retainer_sets, list(of_each_claim[: len(claimed.objects)]))
    every = Blocks(list(by_block), claimed.rows, claimed.table)
    of_blocks = BlockRetainers(by_block, claimed, of_each_claim)
    groups = _without_noise(of_blocks.group(every), holdings.noise)
    return Verdicts(every, of_blocks, groups, routes, of_each_claim)


def _add_libraries(
    holdings: Holdings, routes: Routes, retainer_sets: RetainerSets, found: RetainerColumn
) -> None:
    """A library explains a hold better than `<native>` does, so it takes that root's place."""
    joined: dict[tuple[int, int], int] = {}
    for position in holdings.graph.deadline.each(routes.claims_in_libraries(), 4096):
        root = routes.library_root(holdings.claimants[position])
        if (key := (found.numbers[position], root)) not in joined:
            others = () if found[position] is retainer_sets.garbage else found[position].roots
            found.retainer_sets.append(retainer_sets.of({*others, root} - {NATIVE}))
            joined[key] = len(found.retainer_sets) - 1
        found.numbers[position] = joined[key]


def _join_by_block(
    holdings: Holdings, retainer_sets: RetainerSets, found: list[RetainerSet]
) -> dict[Block, RetainerSet]:
    claimed = holdings.claimed.objects
    by_block = dict(zip(claimed, found, strict=True))
    if len(by_block) < len(found):
        differ = map(is_not, map(by_block.__getitem__, claimed), found)
        several = grouped(compress(zip(claimed, found, strict=True), differ))
        for block, others in holdings.graph.deadline.each(several.items()):
            by_block[block] = retainer_sets.join({by_block[block], *others})
    return by_block


def _without_noise(groups: Groups, floors: Mapping[str, int]) -> Groups:
    """Libraries hold hundreds of small arrays. They count once their holder's total is large."""
    outside = {k: v for k, v in groups.items() if k.holder in ("library", "native")}
    totals = Counter[tuple[int, str]]()
    for held_by, blocks in outside.items():
        for (library, _), nbytes in blocks.by_library_and_device().items():
            for root in held_by.between(FIRST_LIBRARY, UNKNOWN):
                totals[root, library] += nbytes
    for held_by, blocks in outside.items():
        if noisy := {
            library
            for library, floor in floors.items()
            if all(totals[root, library] < floor for root in held_by.external_roots)
        }:
            groups[held_by] = blocks.where(lambda block: block.library not in noisy)
            if not groups[held_by]:
                del groups[held_by]
    return groups
