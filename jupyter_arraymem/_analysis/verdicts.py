"""Labels every block with the roots that keep it alive. See docs/verdicts.md."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress, groupby
from operator import attrgetter, is_not

from .._model.block import Block
from .holdings import Holdings
from .labels import FIRST_LIBRARY, NATIVE, UNKNOWN, Label, Labels
from .loans import link_lenders
from .retainers import Retainers
from .routes import Routes, search_libraries

Groups = dict[Label, list[Block]]


@dataclass(frozen=True)
class Verdicts:
    labels: dict[Block, Label]
    """Of every block that is memory."""
    groups: Groups
    """The blocks that are worth reporting, oldest first."""
    routes: Routes | None = None
    of_claims: Sequence[Label] = ()
    """The label of each of the holdings' claimants."""

    def sizes(self) -> dict[Label, int]:
        size_of = attrgetter("nbytes")
        return {label: sum(map(size_of, blocks)) for label, blocks in self.groups.items()}


def judge(holdings: Holdings, *, proven: bool = True) -> Verdicts:
    """Unless the graph is `proven` to tell all, only a variable's hold is certain."""
    graph, labels = holdings.graph, Labels()
    lenders = link_lenders(holdings)
    in_library = search_libraries(holdings, graph)
    in_notebook = graph.unsearched(holdings.walls)
    sources = graph.search(chain.from_iterable(holdings.starts.values()), in_notebook)
    sources += graph.unseen(in_notebook, in_library)
    del in_notebook
    retainers = Retainers(graph, sources, holdings.claimants, holdings.starts)
    del sources

    unseen = NATIVE if proven and holdings.modules is not None else UNKNOWN
    heads = list(map(retainers.heads.__getitem__, holdings.claimants))
    by_head = retainers.label_heads(
        filter(None, dict.fromkeys(heads)),
        labels,
        lambda node: None if in_library[node] else unseen,
        None if holdings.modules is None else lenders,
    )
    by_head[0] = labels.of([unseen])
    claim_labels = list(map(by_head.__getitem__, heads))
    routes = Routes(holdings, retainers, in_library)
    _add_libraries(holdings, routes, labels, claim_labels)
    if not proven:
        doubted = {k: labels.join({k}, [UNKNOWN]) for k in graph.deadline.each(set(claim_labels))}
        claim_labels = list(map(doubted.__getitem__, claim_labels))

    by_block = _join_by_block(holdings, labels, claim_labels)
    groups = _without_noise(group(by_block, by_block), holdings.noise)
    return Verdicts(by_block, groups, routes, claim_labels)


def undecided(blocks: Iterable[Block]) -> Verdicts:
    """For when there was no time to capture anything."""
    by_block = dict.fromkeys(blocks, Labels().of([UNKNOWN]))
    return Verdicts(by_block, group(by_block, by_block))


def group(blocks: Iterable[Block], labels: Mapping[Block, Label]) -> Groups:
    groups: Groups = defaultdict(list)
    for label, run in groupby(sorted(blocks, key=attrgetter("serial")), labels.__getitem__):
        groups[label] += run
    return dict(groups)


def _add_libraries(holdings: Holdings, routes: Routes, labels: Labels, found: list[Label]) -> None:
    """A library explains a hold better than `<native>` does, so it takes that root's place."""
    joined: dict[tuple[Label, int], Label] = {}
    for position in holdings.graph.deadline.each(routes.claims_in_libraries(), 4096):
        key = label, root = found[position], routes.library_root(holdings.claimants[position])
        if key not in joined:
            others = () if label is labels.garbage else label.roots
            joined[key] = labels.of({*others, root} - {NATIVE})
        found[position] = joined[key]


def _join_by_block(holdings: Holdings, labels: Labels, found: list[Label]) -> dict[Block, Label]:
    by_block = dict(zip(holdings.claimed, found, strict=True))
    if len(by_block) < len(found):
        differ = map(is_not, map(by_block.__getitem__, holdings.claimed), found)
        several: dict[Block, set[Label]] = defaultdict(set)
        for block, label in compress(zip(holdings.claimed, found, strict=True), differ):
            several[block].add(label)
        for block, others in holdings.graph.deadline.each(several.items()):
            by_block[block] = labels.join({by_block[block], *others})
    return by_block


def _without_noise(groups: Groups, floors: Mapping[str, int]) -> Groups:
    """Libraries hold hundreds of small arrays. They count once their holder's total is large."""
    outside = {k: v for k, v in groups.items() if k.holder in ("library", "native")}
    totals = Counter[tuple[int, str]]()
    for label, blocks in outside.items():
        for block in blocks:
            for root in label.between(FIRST_LIBRARY, UNKNOWN) if block.library in floors else ():
                totals[root, block.library] += block.nbytes
    for label, blocks in outside.items():
        noisy = [
            library
            for library, floor in floors.items()
            if all(totals[root, library] < floor for root in label.outsiders)
        ]
        blocks[:] = [block for block in blocks if block.library not in noisy]
    return {label: blocks for label, blocks in groups.items() if blocks}
