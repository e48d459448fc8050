"""This module works out which slots `free` empties, and what that is certain to give back."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from .._analysis.outline import Listing
from .._analysis.retainer_sets import holder_of, serial_of
from .._explain import sharing
from .._explain.free_advice import keep_hint
from .._explain.targets import BUFFER_ID, Target, UnknownTargetError, resolve
from .._heap import stacks
from .._hosts.host import PYTHONS_NAMES, TRACEBACK, Source
from .._hosts.ipython import SCOPE
from .._libraries.adapter import Adapter, Allocator, Census, defines
from .._model.blocks import Blocks, joined
from .._model.errors import InputError
from .._model.outcomes import Note, in_stale_caches, left_in_history
from .._model.records import RELEASABLE, Holder, workers_bytes
from .._model.snapshot import NO_ROOM, Snapshot, largest_first, workers_of
from .._model.text import KEYWORDS, free_command, name_list, quoted
from .._scan.analysis import Analysis

_NONE = Blocks([])


@dataclass(frozen=True)
class Plan:
    """A plan holds no array, so it can be carried out once its scan has let go of the heap."""

    sources: list[Source]
    deletions: list[Callable[[], object]]
    """They drop libraries' cache entries, or delete arrays by force."""
    before: Blocks
    """All that a report would have shown, and all that is promised or targeted."""
    promised: Blocks
    constants: Blocks
    """Promised, although a library's cache holds them."""
    targeted: Blocks
    may_hide: Blocks
    """Held from outside, and on no library's list: going out of sight is no proof of death."""
    listing: Listing
    paths: Mapping[str, tuple[str, ...]]
    """By id, of the buffers that have been spelled."""
    in_detail: bool
    """Without it, the buffers that are freed are in no order and have no paths."""
    notes: list[Note]
    doubts: list[Note]
    """Notes that only a dry run needs."""
    python: int | None
    """The bytes of Python objects that are to go."""
    allocated: Mapping[str, int]
    """What the libraries' allocators had in use."""
    outline: Snapshot
    gone: deque[str]


@dataclass
class Goal:
    """This is what the targets of a `free` come to."""

    roots: set[int]
    blocks: Blocks = _NONE
    variables: dict[str, Source] = field(default_factory=dict)
    """Those that are no roots."""
    forced: Blocks = _NONE
    """What deleting arrays by force is sure to give back."""
    deletions: list[Callable[[], object]] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)


def plan(
    scan: Analysis, texts: Sequence[str], *, force: bool, caches: bool, in_detail: bool
) -> Plan:
    """Plans to free the targets that the user has typed, or else all that only history holds."""
    if force and not texts:
        raise InputError("--force needs the id of a buffer, which %live_arrays why shows.")
    goal, is_general = Goal(set()), True
    for text in texts or KEYWORDS:
        if type(text) is str and text in KEYWORDS and not force:
            goal.roots |= _history(scan, KEYWORDS[text], narrowed=bool(texts))
            if texts and any(root.name == text for root in scan.outline.roots):
                goal.notes.append(Note("keyword", names=[text]))
        elif (target := _resolve_again(scan, text)) is not None:
            goal.blocks, is_general = goal.blocks.besides(target.blocks), False
            (_add_deletion if force else _add_roots)(scan, target, goal)
        else:
            goal.notes.append(Note("freed already", subject=quoted(text)))
    result = plan_for(scan, goal, caches=caches, in_detail=in_detail)
    going = {source.name for source in result.sources}
    if kinds := dict.fromkeys(u.kind for u in scan.outline.unmeasured or () if u.root in going):
        result.notes.append(Note("not counted", cause=Note("opaque", names=kinds)))
    if is_general:
        left = left_in_history(scan.outline, going)
        result.notes.extend(Note("only by name", names=note.names, cause=note) for note in left)
    result.notes.extend(_scope_notes(scan, going))
    commands = {free_command([]), *(free_command([name]) for name in going)}
    if nbytes := workers_bytes(w for w in workers_of(scan.outline) if w.ending in commands):
        result.notes.append(Note("ends workers", nbytes))
    if is_general and not caches:
        result.notes.extend(Note("to drop caches", cause=n) for n in in_stale_caches(scan.outline))
    if any(source.holder == "traceback" for source in result.sources):
        result.doubts.extend(keep_hint(scan))
    for source in result.sources:
        if source.slots[0].frame is not None and not stacks.CAN_CLEAR_LOCALS:
            raise InputError(
                f"{quoted(source.name)} is a running function's variable, which this Python lets "
                f"only that function release. Use: del {source.name}"
            )
    return result


def plan_for(scan: Analysis, goal: Goal, *, caches: bool = False, in_detail: bool = False) -> Plan:
    """Plans to drop some roots."""
    groups, freed = scan.verdicts.groups, scan.would_free(goal.roots, caches=caches)
    sources = [*goal.variables.values(), *filter(None, map(scan.source, sorted(freed.dropped)))]
    notes, constants = list(goal.notes), Blocks(list(freed.cached))
    if any(source.ends_debugging for source in sources):
        notes.append(Note("ends debugging"))
    promised = joined(map(groups.__getitem__, freed.dying)).besides(goal.forced).besides(constants)
    outside = scan.blocks_held(lambda held_by: held_by.external_roots)
    unlisted = Blocks(scan.ledger.unlisted_blocks(), outside.rows, outside.table)
    reported, staying = joined(groups.values()), goal.blocks.without(promised)
    noise = promised.besides(goal.blocks).without(reported)
    shown = joined([promised, staying]) if in_detail else staying
    return Plan(
        sources,
        deletions=[*freed.clearings, *goal.deletions],
        before=joined([reported, noise]),
        promised=promised,
        constants=constants,
        targeted=goal.blocks,
        may_hide=outside.within(unlisted).without(constants),
        listing=scan.listing(noise),
        paths={b.id: b.paths for b in scan.with_paths(largest_first(scan.buffers_of(shown)))},
        in_detail=in_detail,
        notes=notes,
        doubts=list(freed.doubts),
        python=freed.python,
        allocated=scan.libraries.each(Allocator.host_bytes_in_use),
        outline=replace(scan.outline, buffers=(), roots=()),
        gone=scan.host.gone,
    )


def _resolve_again(scan: Analysis, text: str) -> Target | None:
    try:
        return resolve(scan, text)
    except UnknownTargetError:
        if text in scan.host.gone:
            return None
        raise


def _history(scan: Analysis, holder: Holder, *, narrowed: bool) -> set[int]:
    roots = {root for held_by in scan.sizes if held_by.holder == holder for root in held_by.roots}
    if NO_ROOM in scan.outline.warnings and holder == "traceback":
        # Nothing can be proven, and the failed call's variables are what most likely fills memory.
        roots.update(scan.roots_named.get(TRACEBACK, ()))
    return {root for root in roots if not narrowed or holder_of(root) == holder}


def _add_roots(scan: Analysis, target: Target, goal: Goal) -> None:
    """Adds what a target drops. A path or an id drops only history, and never a variable."""
    name = quoted(target.text)
    if target.reserved is not None:
        owner = "Python" if target.reserved in PYTHONS_NAMES else "IPython"
        raise InputError(
            f"{quoted(target.reserved)} is {owner}'s own, and other code needs it. "
            "For cell outputs: %live_arrays free outputs"
        )
    if SCOPE in scan.names_of(target.roots):
        raise InputError(f"{name} cannot be freed: the scope holds it until its end.")
    if not scan.running.isdisjoint(target.roots):
        raise InputError(
            f"{name} cannot be freed. "
            "It is a running function's variable, and goes when that returns or deletes it."
        )
    if target.variable is not None:
        goal.variables[target.variable.name] = target.variable
    elif target.roots:
        goal.roots.update(target.roots)
    else:
        holders = scan.verdicts.held_by.group(target.blocks)
        goal.roots.update(*(each.history for each in holders if each.holder in RELEASABLE))
        if any(each.variables for each in holders):
            goal.notes.append(Note("part of a variable", subject=name))


def _add_deletion(scan: Analysis, target: Target, goal: Goal) -> None:
    name = quoted(target.text)
    if target.roots or not (target.blocks and BUFFER_ID.fullmatch(target.text)):
        raise InputError(f"--force takes a buffer id, not {name}. %live_arrays why shows the ids.")
    blocks, library = set(target.blocks), next(iter(target.blocks)).library
    adapter, listed = scan.libraries.adapters[library], scan.ledger.listed.get(library)
    if listed is None or not defines(adapter, Census.delete):
        raise InputError(
            f"{name} is a {library} buffer, which cannot be deleted while it is held. "
            "Free its roots instead: %live_arrays why names them."
        )
    if keeping := sharing.views_that_keep(scan, blocks):
        raise InputError(
            f"--force would break the array and free nothing: a view of {name} keeps its memory, "
            f"and is held by {name_list(keeping[:5])}. Free that first."
        )
    for ref, own in zip(listed.refs, listed.blocks, strict=True):
        if not blocks.isdisjoint(own or ()):
            goal.deletions.append(partial(_delete, adapter, ref))
    if scan.complete and blocks.isdisjoint(scan.ledger.unlisted_blocks()):
        goal.forced = goal.forced.besides(target.blocks)
    for buffer in scan.with_paths(scan.buffers_of(blocks)):
        goal.notes.append(Note("breaks", names=buffer.paths, subject=buffer.id))


def _delete(adapter: Adapter, ref: Callable[[], object]) -> None:
    if (array := ref()) is not None:
        adapter.delete(array)


def _scope_notes(scan: Analysis, going: set[str]) -> Iterator[Note]:
    """Says which values from before a scope stay, also once their names have let go."""
    namespace = scan.host.namespace
    for root in scan.roots_named.get(SCOPE, ()):
        slots = (s for s in scan.host.sources[serial_of(root)].slots if type(s.key) is str)
        held = [s.key for s in slots if s.key in going or s.address() != id(namespace.get(s.key))]
        sizes = scan.sizes.items()
        nbytes = sum(n for k, n in sizes if set(scan.names_of(k.variables)) - going == {SCOPE})
        if held and nbytes and scan.complete:
            yield Note("arrays before the scope", nbytes, dict.fromkeys(held))
        elif held:
            yield Note("before the scope", names=dict.fromkeys(held))
