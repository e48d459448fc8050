"""`free`: works out which slots to empty, and empties them."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from .._heap import frames, static
from .._libraries.adapter import Adapter
from .._model.errors import InputError, quoted
from .._model.records import RELEASABLE, Buffer, Holder
from .._model.snapshot import largest_first
from .blocks import Block, Claim, blocks_of
from .labels import GARBAGE, bits
from .report import Report
from .targets import BUFFER_ID, Target, UnknownTargetError, resolve
from .world import Source

KEYWORDS: dict[str, Holder] = {"outputs": "output", "tracebacks": "traceback"}


@dataclass
class Plan:
    """Holds no array, so that it can be carried out after its analysis has let go of the heap."""

    sources: list[Source] = field(default_factory=list)
    deletions: list[tuple[Adapter, Claim]] = field(default_factory=list)
    promised: set[Block] = field(default_factory=set)
    targeted: set[Block] = field(default_factory=set)
    may_hide: set[Block] = field(default_factory=set)
    """Held from outside, and on no library's list: going out of sight is no proof of death."""
    buffers: list[tuple[Buffer, list[Block]]] = field(default_factory=list)
    """All that there was before, with paths for what is promised or targeted."""
    notes: list[str] = field(default_factory=list)
    complete: bool = True
    gone: deque[str] = field(default_factory=deque)

    def carry_out(self) -> None:
        slots = [slot for source in self.sources for slot in source.slots]
        # One C call empties every slot, while `values` puts off all finalisers. So an interrupt
        # cannot land between two copies of `_`, which would stop IPython updating it for good.
        values: list[Any] = [slot.value() for slot in slots]
        try:
            static.call_together([slot.clearing() for slot in slots])
        finally:
            values.clear()
        for adapter, claim in self.deletions:
            if claim.ref() is not None:
                adapter.delete(claim.ref())

    def forget_slots(self) -> None:
        """Our copy of a function's variables would keep them alive."""
        for source in self.sources:
            source.slots.clear()


def plan(report: Report, texts: Sequence[str], *, force: bool) -> Plan:
    result = Plan()
    if force and not texts:
        raise InputError("--force needs the id of a buffer, which %live_arrays why shows.")
    dropped, targets = 0, []
    for text in texts or KEYWORDS:
        if type(text) is str and text in KEYWORDS and not force:
            dropped |= _history_bits(report, KEYWORDS[text], narrowed=bool(texts))
            result.notes += _keyword_notes(report, text) if texts else ()
        elif (target := _resolve_again(report, text)) is not None:
            targets.append(target)
        else:
            result.notes.append(f"{quoted(text)} was freed already.")
    for target in targets:
        result.targeted.update(target.blocks)
        if force:
            _add_deletion(report, target, result)
        else:
            dropped |= _bits_to_drop(report, target)
    finish(report, result, dropped)
    for source in result.sources:
        if source.slots[0].frame is not None and not frames.CAN_CLEAR_LOCALS:
            raise InputError(
                f"{quoted(source.name)} is a running function's variable, which this Python lets "
                f"only that function release. Use: del {source.name}"
            )
    return result


def finish(report: Report, result: Plan, dropped: int) -> Plan:
    """Complete a plan that drops the roots in `dropped`."""
    labels, sources = report.labels, report.trace.sources
    result.complete, result.gone = report.trace.complete, report.trace.world.gone
    dropped |= labels.with_history(dropped & labels.by_holder["user"], report.groups)
    result.sources = [sources[bit] for bit in bits(dropped) if bit in sources]
    result.notes += dict.fromkeys(s.farewell for s in result.sources if s.farewell)
    freeable = GARBAGE | sum(bit for bit in bits(dropped) if bit in sources)
    for label, blocks in report.groups.items():
        if not label & ~freeable:
            result.promised.update(blocks)
    outside = ~(labels.by_holder["user"] | labels.history | GARBAGE)
    unlisted = blocks_of(report.trace.ledger.met.current.values())
    result.may_hide = {b for b in unlisted if report.trace.blocks.get(b, 0) & outside}
    shown = report.with_paths(largest_first(report.buffers_of(result.promised | result.targeted)))
    buffers = {buffer.id: buffer for buffer in (*report.outline.buffers, *shown)}
    result.buffers = [(buffer, report.blocks_of(key)) for key, buffer in buffers.items()]
    return result


def _resolve_again(report: Report, text: str) -> Target | None:
    try:
        return resolve(report, text)
    except UnknownTargetError:
        if text in report.trace.world.gone:
            return None
        raise


def _history_bits(report: Report, holder: Holder, *, narrowed: bool) -> int:
    labels, found = report.labels, 0
    for label in report.groups:
        if labels.holder(label) == holder:
            found |= label
    return found & (labels.by_holder[holder] if narrowed else labels.history)


def _keyword_notes(report: Report, keyword: str) -> list[str]:
    if not any(root.name == keyword for root in report.outline.roots):
        return []
    return [f"Your variable {keyword} stays. To free it: %live_arrays free globals()[{keyword!r}]"]


def _bits_to_drop(report: Report, target: Target) -> int:
    """A path or an id drops only history: it never deletes the variable that it runs through."""
    labels = report.labels
    if target.text in report.trace.world.reserved:
        raise InputError(
            f"{quoted(target.text)} is IPython's own. For cell outputs: %live_arrays free outputs"
        )
    found = target.root
    for label in {report.trace.blocks[block] for block in target.blocks} if not found else ():
        if labels.holder(label) in RELEASABLE:
            found |= label & labels.history
    return found


def _add_deletion(report: Report, target: Target, result: Plan) -> None:
    if target.root or not BUFFER_ID.fullmatch(target.text):
        raise InputError(
            f"--force takes a buffer id, not {quoted(target.text)}. %live_arrays why shows the ids."
        )
    trace, blocks = report.trace, set(target.blocks)
    library = target.blocks[0].library
    adapter = trace.libraries.adapters[library]
    if library not in trace.ledger.listed or type(adapter).delete is Adapter.delete:
        raise InputError(
            f"{quoted(target.text)} is a {library} buffer, which cannot be deleted while it is "
            "held. Free its roots instead: %live_arrays why names them."
        )
    claims = [claim for claim in trace.ledger.claims() if not blocks.isdisjoint(claim.blocks)]
    result.deletions += [(adapter, claim) for claim in claims if claim.library == library]
    if all(claim.library == library for claim in claims):
        result.promised |= blocks
    for buffer in report.with_paths(report.buffers_of(blocks)):
        result.notes.append(
            f"Deleting {buffer.id} breaks {', '.join(buffer.paths)} and any compiled function "
            "that uses it: the array stays, and raises an error when it is used."
        )
