"""This module finds the command that frees a target, what that costs, and what to `keep` first."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, count
from typing import NamedTuple

from .._analysis.retainer_sets import RetainerSet, holder_of
from .._heap import static, steps
from .._heap.boundary import is_users_file
from .._heap.paths import LOCAL
from .._hosts.host import TRACEBACK
from .._hosts.ipython import SCOPE
from .._model.basics import summed
from .._model.block import Block
from .._model.blocks import Blocks
from .._model.outcomes import Note
from .._model.path import is_name
from .._model.sizes import NOTABLE, TINY
from .._model.text import printable, short_path
from .._scan.analysis import Analysis, HeapAnalysis
from .._scan.scan import Scan
from .._scan.would_free import WouldFree
from .sharing import Attachments
from .targets import Target, TargetContents

_MOST_SEARCHES = 20
_LIKE_A_RESULT = re.compile(r"param|weight|model|state|net|best|^w$", re.IGNORECASE)


class FreeAdvice(NamedTuple):
    """This is the command that frees a target, if there is one, with what it gives and takes."""

    notes: list[Note]
    roots: tuple[str, ...] = ()
    """Those that it names."""
    frees: int | None = None
    also_drops: tuple[str, ...] = ()
    deletes: tuple[str, ...] = ()


def advise(scan: Analysis, target: Target, contents: TargetContents) -> FreeAdvice:
    if not scan.running.isdisjoint(target.roots):
        is_the_scope = SCOPE in scan.names_of(target.roots)
        return FreeAdvice([Note("scope holds") if is_the_scope else Note("running")])
    advice = _for_buffers(scan, target, contents)
    if contents.is_held_outside and contents.is_much and not target.blocks:
        advice.notes.append(Note("held outside"))
    can_go = target.roots and all(map(scan.source, target.roots))
    if can_go and contents.is_worth_freeing and not advice.roots:
        return _for_the_object(scan, target, advice.notes)
    return advice


def _for_buffers(scan: Analysis, target: Target, contents: TargetContents) -> FreeAdvice:
    sizes, graphs = scan.sizes_of(target.blocks), scan.heap.autograd_nodes
    # A loss reaches the model's weights through its graph, but they are no part of it.
    own = scan.blocks_below(target.nodes, graphs) if graphs and target.nodes else Blocks([])
    # Nor are weights deleted for the sake of their gradients, or of their host copies.
    owners, notes = _real_owners(scan, target)
    spared = owners | scan.running
    can_go = {held_by: size for held_by, size in sizes.items() if spared.isdisjoint(held_by.roots)}
    named = _roots_to_free(target.roots, can_go, scan.sizes_of(own) or sizes)
    freed = scan.would_free(named)
    dying = {held_by for held_by in freed.dying if held_by.holder != "garbage"}
    staying = {k: n for k, n in sizes.items() if not k.external_roots and k.holder != "garbage"}
    staying = {k: n for k, n in staying.items() if k not in dying and owners.isdisjoint(k.roots)}
    notes += _what_stays(scan, Note("stays"), staying, freed.dropped.union(target.roots))
    if not named:
        return FreeAdvice(notes)
    if freed.nbytes < min(TINY, sizes.total() / TINY) and not contents.is_worth_freeing:
        return FreeAdvice([*notes, Note("frees little", freed.nbytes)])
    notes += _objects_that_stay(scan, named.intersection(target.roots), freed.dropped)
    if own and 2 * own.nbytes < sum(map(sizes.__getitem__, freed.dying)):
        notes.append(Note("mostly graphs"))
    variables = _variables(freed.dropped.difference(target.roots))
    if target.roots and variables:
        shared = sum(n for held_by, n in sizes.items() if not variables.isdisjoint(held_by.roots))
        name = short_path(target.text, 40)
        notes.insert(0, Note("shared", shared, scan.names_of(variables), name))
    searched = sorted(variables)[:_MOST_SEARCHES] if graphs else []
    if in_graphs := [root for root in searched if _only_through_graphs(scan, root, target)]:
        notes.append(Note("in graphs", names=scan.names_of(in_graphs)))
    besides = sum(scan.sizes[held_by] - sizes[held_by] for held_by in dying)
    return _with_command(scan, target, named, freed, notes, besides)


def _for_the_object(scan: Analysis, target: Target, notes: list[Note]) -> FreeAdvice:
    """Advises on a root whose bulk is in no buffer of its own. Its other names have to go too."""
    starts, nodes = scan.heap.holdings.starts, set(target.nodes)
    named = {*target.roots, *(root for root in starts if nodes == set(starts[root]))}
    shares = _objects_of(scan, named)
    named |= _roots_to_free(named, shares, shares)
    if running := scan.names_of(named & scan.running):
        return FreeAdvice([*notes, Note("in use", names=running)])
    freed = scan.would_free(named)
    notes = [*notes, *_objects_that_stay(scan, named, freed.dropped)]
    advice = _with_command(scan, target, named, freed, notes, 0)
    if variables := _variables(freed.dropped.difference(target.roots)):
        advice.notes.append(Note("deletes too", names=scan.names_of(variables)))
    return advice


def _with_command(
    scan: Analysis, target: Target, named: set[int], freed: WouldFree, notes: list[Note], more: int
) -> FreeAdvice:
    """Adds the command that frees the `named` roots. It takes `more` bytes of other arrays."""
    others = freed.dropped.difference(target.roots)
    if history := scan.names_of(others - _variables(others)):
        notes.append(Note("also drops and takes" if more > 0 else "also drops", more, history))
    elif more > 0:
        notes.append(Note("also takes", more))
    if any(source.ends_debugging for source in filter(None, map(scan.source, others))):
        notes.append(Note("ends debugging"))
    roots, deletes = scan.names_of(named), scan.names_of(_variables(freed.dropped))
    return FreeAdvice([*notes, *freed.doubts], roots, freed.nbytes, scan.names_of(others), deletes)


def _roots_to_free(
    target: Collection[int], sizes: Mapping[RetainerSet, int], own: Iterable[RetainerSet]
) -> set[int]:
    """Picks the roots to name. `sizes` are of all that the target reaches; `own`, of its value.

    Another variable is named only if it shares in that value, and most of the bytes go with it.
    """
    chosen = {root for held_by in own for root in held_by.variables}.union(target)
    total = sum(size for held_by, size in sizes.items() if chosen.issuperset(held_by.variables))
    while True:
        needed = summed((r, n) for k, n in sizes.items() if _dies(k, chosen) for r in k.variables)
        kept = {root for root, size in needed.items() if 2 * size > total}.union(target)
        if kept == chosen:
            break
        chosen = kept
    # Freeing a variable takes its history with it.
    dying = [held_by for held_by in sizes if _dies(held_by, chosen)]
    found = {root for held_by in dying for root in held_by.deciding}
    return found | {root for root in target if found and holder_of(root) == "user"}


def _dies(held_by: RetainerSet, variables: set[int]) -> bool:
    return not held_by.external_roots and variables.issuperset(held_by.variables)


def _real_owners(scan: Analysis, target: Target) -> tuple[set[int], list[Note]]:
    """Returns the variables that the target's memory belongs to, and the notes that say how."""
    with suppress(TimeoutError):
        if target.blocks:
            attachments = Attachments(scan, target)
            return attachments.carriers | attachments.lenders, list(attachments.notes())
    return set(), []


def _only_through_graphs(scan: Analysis, variable: int, target: Target) -> bool:
    own = scan.blocks_below(scan.heap.holdings.starts[variable], scan.heap.autograd_nodes)
    return set(own).isdisjoint(target.blocks)


def _variables(roots: Iterable[int]) -> set[int]:
    return {root for root in roots if holder_of(root) == "user"}


def _objects_of(scan: Analysis, roots: set[int]) -> dict[RetainerSet, int]:
    """Returns the bytes of the Python objects that `roots` hold, where those are many."""
    large = scan.python.objects.large() if isinstance(scan, HeapAnalysis) and scan.python else {}
    return {held_by: size for held_by, size in large.items() if not roots.isdisjoint(held_by.roots)}


def _objects_that_stay(scan: Analysis, roots: set[int], dropped: set[int]) -> Iterator[Note]:
    staying = {k: n for k, n in _objects_of(scan, roots).items() if not dropped.issuperset(k.roots)}
    return _what_stays(scan, Note("objects stay"), staying, dropped)


def _what_stays(
    scan: Analysis, note: Note, staying: Mapping[RetainerSet, int], going: set[int]
) -> Iterator[Note]:
    if staying:
        variables = {root for held_by in staying for root in held_by.variables} - going
        holders = variables or {root for held_by in staying for root in held_by.history} - going
        yield note._replace(nbytes=sum(staying.values()), names=scan.names_of(holders))


def keep_hint(scan: Scan, among: Iterable[Block] | None = None) -> list[Note]:
    """Returns a note on the failed call's variable that is likeliest worth keeping, if any."""
    held = sum(size for held_by, size in scan.sizes.items() if held_by.holder == "traceback")
    if held < NOTABLE:
        return []
    sizes, nodes, own = Counter[str](), dict[str, int](), _users_functions(scan)
    for paths, ends in scan.paths_from(scan.roots_named.get(TRACEBACK, [])).values():
        for block in ends if among is None else ends.keys() & among:
            node = paths.trail(paths.nearest(ends[block]))[1]
            if (local := LOCAL.fullmatch(step := paths.steps[node])) and local[1] in own:
                sizes[step], nodes[step] = sizes[step] + block.nbytes, node
    if not sizes:
        return []
    names = {step: step[:-1].rpartition(": ")[2] for step in sizes}
    results = [s for s in sizes if sizes[s] >= TINY and _LIKE_A_RESULT.search(names[s])]
    step = max(results or sizes, key=lambda step: (sizes[step], step))
    # Of very many buffers, only the largest have had their ways found.
    below = scan.verdicts.held_by.group(scan.blocks_below([nodes[step]]))
    nbytes = sum(own.nbytes for held_by, own in below.items() if held_by.holder == "traceback")
    stem = f"kept_{names[step]}" if is_name(f"kept_{names[step]}") else "kept"
    choices = chain([stem], (f"{stem}_{number}" for number in count(2)))
    name = next(choice for choice in choices if choice not in scan.host.namespace)
    command = printable(f"%live_arrays keep {TRACEBACK}{step} as {name}")
    return [Note("keep", nbytes, subject=command)]


def _users_functions(scan: Scan) -> set[str]:
    """Returns the user's own functions in the last error. A library's locals are no results."""
    errors = [s.value() for e in scan.host.sources if e.holder == "traceback" for s in e.slots]
    codes = (frame.f_code for frame in steps.frames_of_errors(errors))
    return {static.label(code.co_name) for code in codes if is_users_file(code.co_filename)}
