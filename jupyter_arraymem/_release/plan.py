"""Works out which slots `free` empties, and what that is certain to give back."""

import weakref
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from .._analysis import promises
from .._analysis.labels import holder_of, serial_of
from .._analysis.listing import Listing
from .._heap import frames
from .._hosts.host import PYTHONS_NAMES, TRACEBACK, Source
from .._hosts.scopes import SCOPE
from .._libraries.adapter import Adapter
from .._model.blocks import Blocks, joined
from .._model.errors import InputError, quoted
from .._model.outcomes import KEYWORDS
from .._model.records import RELEASABLE, Holder
from .._model.sizes import format_size
from .._model.snapshot import NO_ROOM, largest_first
from .._questions import sharing
from .._questions.constants import doubts, released_with
from .._questions.inside import dropped_with
from .._questions.look import Look
from .._questions.rescue import rescue
from .._questions.targets import BUFFER_ID, Target, UnknownTargetError, resolve
from .._views import account, words

_NONE = Blocks([])


@dataclass
class Plan:
    """Holds no array, so that it can be carried out after its analysis has let go of the heap."""

    sources: list[Source] = field(default_factory=list)
    deletions: list[tuple[Adapter, weakref.ref[Any]]] = field(default_factory=list)
    clearings: list[Callable[[], object]] = field(default_factory=list)
    """They drop libraries' cache entries."""
    before: Blocks = _NONE
    """All that a report would have shown, and all that is promised or targeted."""
    promised: Blocks = _NONE
    constants: Blocks = _NONE
    """Promised, although a library's cache holds them."""
    targeted: Blocks = _NONE
    may_hide: Blocks = _NONE
    """Held from outside, and on no library's list: going out of sight is no proof of death."""
    listing: Listing | None = None
    paths: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By id, of the buffers that have been spelled."""
    in_detail: bool = False
    """Whether each buffer that is freed is to be described."""
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """Notes that only a dry run needs."""
    python: int | None = None
    """The bytes of Python objects that are to go."""
    allocated: dict[str, int] = field(default_factory=dict)
    """What the libraries' allocators had in use."""
    resident: int | None = None
    complete: bool = True
    spare: int | None = None
    """What allocators keep, if it is much."""
    gone: deque[str] = field(default_factory=deque)


def plan(
    look: Look,
    texts: Sequence[str],
    *,
    force: bool = False,
    caches: bool = False,
    in_detail: bool = False,
) -> Plan:
    result = Plan(in_detail=in_detail)
    if force and not texts:
        raise InputError("--force needs the id of a buffer, which %live_arrays why shows.")
    dropped, targets = set[int](), []
    for text in texts or KEYWORDS:
        if type(text) is str and text in KEYWORDS and not force:
            dropped |= _history(look, KEYWORDS[text], narrowed=bool(texts))
            result.notes += _keyword_notes(look, text) if texts else ()
        elif (target := _resolve_again(look, text)) is not None:
            targets.append(target)
        else:
            result.notes.append(f"{quoted(text)} was freed already.")
    for target in targets:
        result.targeted = result.targeted.besides(target.blocks)
        if force:
            _add_deletion(look, target, result)
        else:
            dropped.update(_roots_to_drop(look, target))
            result.notes += _part_notes(look, target)
    finish(look, result, dropped, caches=caches)
    result.notes += _notes_on_other_memory(look, result, is_general=not targets)
    result.notes += _scope_notes(look, result)
    if not (targets or caches):
        result.notes += account.stale_caches(look.outline, is_live=True)
    if any(source.holder == "traceback" for source in result.sources):
        result.doubts += rescue(look)
    for source in result.sources:
        if source.slots[0].frame is not None and not frames.CAN_CLEAR_LOCALS:
            raise InputError(
                f"{quoted(source.name)} is a running function's variable, which this Python lets "
                f"only that function release. Use: del {source.name}"
            )
    return result


def finish(look: Look, result: Plan, roots: Collection[int], *, caches: bool = False) -> Plan:
    """Complete a plan that drops `roots`."""
    groups = look.verdicts.groups
    result.complete, result.gone = look.complete, look.host.gone
    dropped = dropped_with(look, list(filter(look.source, roots)))
    result.sources = list(filter(None, map(look.source, sorted(dropped))))
    result.notes += look.outline.warnings
    result.resident = look.outline.process.resident if look.outline.process else None
    result.allocated = look.libraries.allocated()
    result.spare = account.much_spare(look.outline)
    result.notes += dict.fromkeys(source.loses for source in result.sources if source.loses)
    constants = released_with(look, dropped)
    if caches:
        result.clearings, cached, unsure = look.stale_caches(dropped)
        constants |= cached
        if more := sum(block.nbytes for block in unsure):
            result.doubts.append(f"Up to {format_size(more)} more may go with the caches.")
    result.constants = Blocks(list(constants))
    dying = joined(map(groups.__getitem__, promises.dying(dropped, groups)))
    result.promised = dying.besides(result.promised).besides(result.constants)
    result.doubts += doubts(look, dropped)
    outside = joined(blocks for label, blocks in groups.items() if label.outsiders)
    unlisted = Blocks(look.ledger.unlisted_blocks(), outside.rows, outside.shelf)
    result.may_hide = outside.within(unlisted).without(result.constants)
    if look.plain is not None:
        result.python = look.plain.dying(dropped)
    reported = joined(groups.values())
    noise = result.promised.besides(result.targeted).without(reported)
    result.before, result.listing = joined([reported, noise]), look.listing(noise)
    staying = result.targeted.without(result.promised)
    shown = joined([result.promised, staying]) if result.in_detail else staying
    spelled = look.with_paths(largest_first(look.buffers_of(shown)))
    result.paths = {buffer.id: buffer.paths for buffer in spelled}
    return result


def _notes_on_other_memory(look: Look, result: Plan, *, is_general: bool) -> Iterator[str]:
    going, outline = {source.name for source in result.sources}, look.outline
    if kinds := list(dict.fromkeys(u.kind for u in outline.unmeasured or () if u.root in going)):
        yield f"Not counted: {account.cannot_be_measured(kinds)}."
    for sentence, command in account.left_in_history(outline, going) if is_general else ():
        yield f"{sentence} That is in no buffer, so it goes only by name: {command}"


def _scope_notes(look: Look, result: Plan) -> Iterator[str]:
    """Inside a scope, the values from before it stay, also once their names have let go."""
    going, namespace = {source.name for source in result.sources}, look.host.namespace
    for root in look.roots_named.get(SCOPE, ()):
        slots = (s for s in look.host.sources[serial_of(root)].slots if type(s.key) is str)
        held = [s.key for s in slots if s.key in going or s.address() != id(namespace.get(s.key))]
        nbytes = sum(
            size
            for label, size in look.sizes.items()
            if {look.names[v] for v in label.variables} - going == {SCOPE}
        )
        if held:
            size = f", with {words.amount(nbytes, look.complete)} of arrays," if nbytes else ""
            yield (
                f"The scope holds the earlier {words.names(dict.fromkeys(held))}{size} until its "
                "end. A variable from before a scope can be freed only outside it."
            )


def _resolve_again(look: Look, text: str) -> Target | None:
    try:
        return resolve(look, text)
    except UnknownTargetError:
        if text in look.host.gone:
            return None
        raise


def _history(look: Look, holder: Holder, *, narrowed: bool) -> set[int]:
    roots = {r for label in look.verdicts.groups if label.holder == holder for r in label.roots}
    if NO_ROOM in look.outline.warnings and holder == "traceback":
        # Nothing can be proven, and the failed call's variables are what most likely fills memory.
        roots.update(look.roots_named.get(TRACEBACK, ()))
    return {root for root in roots if not narrowed or holder_of(root) == holder}


def _keyword_notes(look: Look, keyword: str) -> list[str]:
    if not any(root.name == keyword for root in look.outline.roots):
        return []
    return [f"Your variable {keyword} stays. To free it: %live_arrays free globals()[{keyword!r}]"]


def _roots_to_drop(look: Look, target: Target) -> Collection[int]:
    """A path or an id drops only history: it never deletes the variable that it runs through."""
    if (name := target.reserved) is not None:
        owner = "Python" if name in PYTHONS_NAMES else "IPython"
        raise InputError(
            f"{quoted(name)} is {owner}'s own, and other code needs it. "
            "For cell outputs: %live_arrays free outputs"
        )
    if any(look.names[root] == SCOPE for root in target.roots):
        raise InputError(
            f"{quoted(target.text)} cannot be freed: the scope holds it until its end."
        )
    if not look.running.isdisjoint(target.roots):
        raise InputError(f"{quoted(target.text)} cannot be freed. {words.IS_RUNNING}")
    if target.roots:
        return target.roots
    labels = look.verdicts.labels.group(target.blocks)
    return {root for label in labels if label.holder in RELEASABLE for root in label.history}


def _part_notes(look: Look, target: Target) -> list[str]:
    if target.roots or not any(k.variables for k in look.verdicts.labels.group(target.blocks)):
        return []
    return [f"{quoted(target.text)} is part of a variable, and free takes no variable apart."]


def _add_deletion(look: Look, target: Target, result: Plan) -> None:
    if target.roots or not BUFFER_ID.fullmatch(target.text):
        raise InputError(
            f"--force takes a buffer id, not {quoted(target.text)}. %live_arrays why shows the ids."
        )
    blocks, library = set(target.blocks), next(iter(target.blocks)).library
    adapter, listed = look.libraries.adapters[library], look.ledger.listed.get(library)
    if listed is None or type(adapter).delete is Adapter.delete:
        raise InputError(
            f"{quoted(target.text)} is a {library} buffer, which cannot be deleted while it is "
            "held. Free its roots instead: %live_arrays why names them."
        )
    if keeping := sharing.views_that_keep(look, blocks):
        holders = words.names(keeping[:5])
        raise InputError(
            f"--force would break the array and free nothing: a view of {quoted(target.text)} "
            f"keeps its memory, and is held by {holders}. Free that first."
        )
    arrays = zip(listed.refs, listed.blocks, strict=True)
    result.deletions += [(adapter, ref) for ref, own in arrays if not blocks.isdisjoint(own or ())]
    if look.complete and blocks.isdisjoint(look.ledger.unlisted_blocks()):
        result.promised = result.promised.besides(target.blocks)
    for buffer in look.with_paths(look.buffers_of(blocks)):
        result.notes.append(
            f"Deleting {buffer.id} breaks {', '.join(buffer.paths) or 'what holds it'} and any "
            "compiled function that uses it: the array stays, and raises an error when it is used."
        )
