"""This module gives the results of `keep`, `free`, `diff` and `scope` as text."""

from collections.abc import Callable, Sequence

from .._model.basics import grouped, summed
from .._model.block import is_remote
from .._model.outcomes import Kept, Release, ScopeOutcome
from .._model.records import RELEASABLE, Buffer
from .._model.runs import by_library_and_device, runs_of
from .._model.sizes import LARGE, NOTABLE
from .._model.snapshot import Diff, Snapshot, bytes_of
from .._model.text import MOST_NAMES, format_size, name_list, printable, quoted, short_path
from . import account
from .words import amount, caveat, counted, finish, in_buffers, notes, signed, type_of

_MOST_ROWS = 10


def kept(result: Kept) -> str:
    held = f", which holds {amount(result.nbytes, result.complete)}" if result.nbytes else ""
    return f"{result.name} is now {short_path(result.path)}{held}."


def free(release: Release) -> str:
    verb, drop, stay = "Freed", "Dropped", "stayed"
    if release.dry_run:
        verb, drop, stay = "Would free", "Would drop", "would stay"
    process = process_change(release)
    did_nothing = not (release.nbytes or release.dropped or release.stayed or release.notes)
    if did_nothing and release.complete and not process:
        return f"{verb} 0 B: there is nothing to give back."
    if release.complete:
        amount_text = format_size(release.nbytes)
        if release.nbytes or not release.freed:
            amount_text += f" in {counted(len(release.freed))}"
        lines = [f"{verb} {and_python(release, amount_text)}."]
    elif release.nbytes or release.dropped:
        lines = [f"{verb} {amount(release.nbytes, False)}."]
    else:
        lines = ["What can be given back is not known, so nothing is dropped."]
    if release.dropped:
        # A dry run is read to decide, so it leaves no name out.
        listed = name_list(release.dropped, len(release.dropped) if release.dry_run else MOST_NAMES)
        lines[0] += f" {drop} {listed}."
    if process:
        lines.append(process)
    if release.stayed:
        largest = release.stayed[0].id
        lines += [f"{in_buffers(release.stayed)} {stay}:", *_buffer_lines(release.stayed)]
        lines.append(f"To ask about the largest, by its buffer id: %live_arrays why {largest}")
    return finish([*lines, *map(printable, release.notes)], complete=release.complete)


def and_python(release: Release, amount_text: str) -> str:
    python = account.python_objects(release.python)
    return f"{amount_text} and {python}" if python and release.nbytes else python or amount_text


def process_change(release: Release) -> str:
    """Words the process's change. Empty where nothing went, and our own work could explain it."""
    before, after = release.resident_before, release.resident_after
    if release.dry_run and release.spare:
        return f"It would also hand back {format_size(release.spare)} that allocators keep spare."
    if before is None or after is None or (not release.dropped and before - after < LARGE):
        return ""
    runs = by_library_and_device(runs_of(release.freed)).items()
    remote = sum(nbytes for (_, device), nbytes in runs if is_remote(device))
    if 2 * remote > release.nbytes:
        return f"{format_size(remote)} of it was on the cluster's workers."
    if before - after < NOTABLE:
        return f"The process is no smaller: {format_size(after)}."
    return f"The process got {format_size(before - after)} back, and is now {format_size(after)}."


def stored(snapshot: Snapshot, name: str, *, is_a_file: bool) -> str:
    size = amount(bytes_of(snapshot.buffers), snapshot.complete)
    done = f"{'Saved' if is_a_file else 'Marked'} {quoted(name)}: {size} in arrays."
    return "\n".join([done, *notes(snapshot)])


def diff(changes: Diff, name: str | None, *, is_a_mark: bool) -> str:
    lines, since = [], "the last report" if name is None else quoted(name)
    if is_a_mark:
        since = f"the mark {since}"
    kinds = {"New": changes.new, "Freed": changes.freed, "Moved": changes.moved}
    for title, buffers in kinds.items():
        if buffers:
            lines.append(f"{title}: {in_buffers(buffers, changes.complete)}")
            lines += _buffer_lines(buffers, changes.were if title == "Moved" else ())
    if not changes.complete:
        return finish([f"The change since {since} is not known.", *lines], complete=False)
    if not lines:
        return f"No change in arrays since {since}."
    change = signed(bytes_of(changes.new) - bytes_of(changes.freed))
    return "\n".join([f"Since {since}: {change} in arrays", *lines, _after(changes)])


def _after(changes: Diff) -> str:
    """The next step: for the larger of what history has gained, and what else has."""
    gained = [*changes.new, *changes.moved]
    in_history = bytes_of(buffer for buffer in gained if buffer.holder in RELEASABLE)
    held = [buffer for buffer in changes.new if buffer.holder not in RELEASABLE]
    if in_history > bytes_of(held):
        size = format_size(in_history)
        return f"Old outputs, errors or garbage hold {size} of it. Get it back: %live_arrays free"
    sizes = summed((b.roots[0] if b.holder == "user" else held[0].id, b.nbytes) for b in held)
    for target, _ in sizes.most_common(1):
        return f"For ways to get it back: %live_arrays why {printable(target)}"
    return "To see what is left: %live_arrays tree"


def scope(outcome: ScopeOutcome) -> str:
    complete, lines = outcome.complete, []
    if outcome.has_ended:
        and_kept = f", and kept {in_buffers(outcome.kept, complete)}" if outcome.kept else ""
        lines.append(f"The scope freed {in_buffers(outcome.freed, complete)}{and_kept}.")
        if escaped := outcome.escaped:
            lines += [f"{in_buffers(escaped, complete)} escaped:", *_buffer_lines(escaped)]
        lines += caveat(complete)
    return "\n".join([*lines, *map(printable, [*outcome.notes, *outcome.warnings])])


def leaks(buffers: Sequence[Buffer]) -> str:
    return "\n".join([f"The block left {in_buffers(buffers)} alive:", *_buffer_lines(buffers)])


def _buffer_lines(buffers: Sequence[Buffer], were: Sequence[Buffer] = ()) -> list[str]:
    """A list of buffers has a total for each root, largest first. `were` has each as it was before.

    A buffer counts once, under its strongest root. A short list also has every buffer.
    """
    earlier = {buffer.id: buffer for buffer in were}

    def place(buffer: Buffer, spell: Callable[[Buffer], Sequence[str]]) -> str:
        states = [earlier[buffer.id], buffer] if buffer.id in earlier else [buffer]
        return " → ".join(
            f"{state.holder}: {', '.join(short_path(text, 100) for text in spell(state))}"
            for state in states
        )

    def line(buffer: Buffer) -> str:
        paths = place(buffer, lambda state: state.paths[:3])
        return f"  {format_size(buffer.nbytes):>9}  {type_of(buffer)}  {paths}"

    by_root = grouped((place(b, lambda state: state.roots[:1]), b) for b in buffers)
    groups, lines = sorted(by_root.items(), key=lambda group: -bytes_of(group[1])), list[str]()
    for root, own in groups[:_MOST_ROWS]:
        if len(own) == 1:
            lines.append(line(own[0]))
            continue
        lines.append(f"  {format_size(bytes_of(own)):>9}  {counted(len(own))}  {root}")
        if len(buffers) <= _MOST_ROWS:
            lines += [f"  {line(buffer)}" for buffer in own]
    if rest := [buffer for _, own in groups[_MOST_ROWS:] for buffer in own]:
        lines.append(f"  … and {len(groups) - _MOST_ROWS:,} more, with {in_buffers(rest)}")
    return lines
