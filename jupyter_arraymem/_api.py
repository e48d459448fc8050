"""This is the Python API, which works the same in IPython, in a script and under pytest."""

import sys
from collections.abc import Callable, Iterable
from types import FrameType
from typing import Any, Self, TypeVar, cast

from ._commands.base import Command, Context, items_of
from ._commands.fit import FitCall
from ._commands.free import Free, Keep
from ._commands.kernels import ListKernels
from ._commands.peak import PeakOfCell
from ._commands.report import Report
from ._commands.savings import ListSavings
from ._commands.tree import ShowTree
from ._commands.why import Why
from ._explain.sharing import live_arrays as _live_arrays
from ._explain.targets import the_subject
from ._heap import stacks, static
from ._hosts import running
from ._hosts.host import Host
from ._hosts.ipython import file_namer
from ._hosts.running import script_host
from ._model import breakdown, outcomes, parts
from ._model import kernels as kernel_records
from ._model import savings as saving_records
from ._model.blocks import Blocks
from ._model.records import Buffer
from ._model.snapshot import Snapshot, largest_first
from ._profile.peak import Recording
from ._scan.analysis import Analysis
from ._scan.scanner import Scanner
from ._views import answers
from ._views.words import INCOMPLETE

_R = TypeVar("_R")


class Explanation(outcomes.Explanation):
    """This is the result of `why`, which shows itself as text."""

    def __repr__(self) -> str:
        return Why().render(self)


class Release(outcomes.Release):
    """This is the result of `free`, which shows itself as text."""

    def __repr__(self) -> str:
        return Free().render(self)


class Tree(parts.Tree):
    """This is the result of `tree`, which shows itself as text."""

    def __repr__(self) -> str:
        return ShowTree().render(self)


class Savings(saving_records.Savings):
    """This is the result of `savings`, which shows itself as text."""

    def __repr__(self) -> str:
        return ListSavings().render(self)


class Fit(breakdown.Fit):
    """This is the result of `fit`, which shows itself as text."""

    def __repr__(self) -> str:
        return FitCall().render(self)


class Kernels(kernel_records.Kernels):
    """This is the result of `kernels`, which shows itself as text."""

    def __repr__(self) -> str:
        return ListKernels().render(self)


def live_arrays() -> list[Any]:
    """Returns one array per buffer, without those that only history or garbage holds."""
    return _scanner(sys._getframe(1)).analyze(_live_arrays, hold_all=True)


def snapshot() -> Snapshot:
    """Which buffers are alive and who holds each, as plain data that keeps no array alive."""
    return _run(Report(), _scanner(sys._getframe(1)))


def why(target: object) -> Explanation:
    """Tells who holds `target`: a root, a path or a buffer id as text, or an array itself."""
    scanner = _scanner(sys._getframe(1))
    if static.is_a(target, str):
        return Explanation(**vars(_run(Why((str.__str__(cast(str, target)),)), scanner)))
    box = [target]  # The scan empties it, since our reference must not count as a holder.
    del target
    try:
        return Explanation(**vars(scanner.analyze(lambda s: Why().explain(s, the_subject(s)), box)))
    finally:
        box.clear()


def tree(target: str | None = None, *, by: str = "part", depth: int | None = None) -> Tree:
    """The bytes of a target or of everything, by `part`, `role`, `dtype` or `device`."""
    command = ShowTree(() if target is None else (target,), parts.grouping(by), depth)
    return Tree(**vars(_run(command, _scanner(sys._getframe(1)))))


def savings() -> Savings:
    """Lists what could be saved, as code. It reads values. See `%live_arrays savings`."""
    return Savings(**vars(_run(ListSavings(), _scanner(sys._getframe(1)))))


def keep(path: str, name: str) -> outcomes.Kept:
    """Bind what `path` leads to, to a new global variable."""
    return _run(Keep(path, name), _scanner(sys._getframe(1)))


def free(
    *targets: str, dry_run: bool = False, force: bool = False, caches: bool = False
) -> Release:
    """Give back what only history and garbage hold, or the targets. See `%live_arrays free`."""
    return Release(**vars(_run(Free(targets, dry_run, force, caches), _scanner(sys._getframe(1)))))


def fit(call: str, *, vary: str | Iterable[str] = (), limit: int | str | None = None) -> Fit:
    """Foresees the peak of a call such as `"step(state, batch)"`. See `%live_arrays fit`."""
    caller = sys._getframe(1)
    local = stacks.read_locals(caller)[0] if stacks.has_own_locals(caller) else {}
    command = FitCall(call, items_of([vary]) if isinstance(vary, str) else tuple(vary), limit)
    return Fit(**vars(command.run_in(caller.f_globals, local, _name_file())))


def kernels() -> Kernels:
    """Lists your kernels on this machine, and those that died. See `%live_arrays kernels`."""
    return Kernels(**vars(ListKernels().run()))


class peak:  # noqa: N801
    """This `with` block records what makes its peak. Afterwards, it has the result's fields."""

    _result: breakdown.CellPeak | None = None

    def __enter__(self) -> Self:
        self._recording = Recording(_name_file())
        self._recording.start()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._recording.stop()
        self._result = self._recording.outcome(error)
        del self._recording

    def __getattr__(self, name: str) -> Any:
        if self._result is None:
            raise AttributeError(f"{name} is known only after the `with` block has ended.")
        return getattr(self._result, name)

    def __repr__(self) -> str:
        return (
            "<a peak, not yet ended>" if self._result is None else PeakOfCell().render(self._result)
        )


class no_leaks:  # noqa: N801
    """This `with` block raises AssertionError, with paths, if it leaves new buffers alive."""

    def __enter__(self) -> None:
        self._before = _scanner(sys._getframe(1), whole_frame=True).analyze(_sizes)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is not None:
            return
        leaked = _scanner(sys._getframe(1), whole_frame=True).analyze(self._leaks)
        if leaked is None:
            raise AssertionError(f"no_leaks cannot tell. {INCOMPLETE}")
        if leaked:
            raise AssertionError(answers.leaks(leaked))

    def _leaks(self, scan: Analysis) -> tuple[Buffer, ...] | None:
        if self._before is None or not scan.complete:
            return None
        before, sizes = self._before
        now = scan.blocks_held(lambda held_by: held_by.holder != "garbage")
        grown = (b for b in now.objects if sizes.get(b.serial, b.nbytes) != b.nbytes)
        new = {*now.without(before), *grown}
        return largest_first(scan.with_paths(scan.buffers_of(new)))


def _run(command: Command[Context, _R], scanner: Scanner) -> _R:
    return command.run(Context(lambda: scanner))


def _sizes(scan: Analysis) -> tuple[Blocks, dict[int, int]] | None:
    """Notes all blocks. Noise too, or old arrays would look new once their holder grew large."""
    blocks = scan.verdicts.blocks
    return (blocks, {b.serial: b.nbytes for b in blocks.objects}) if scan.complete else None


def _shell() -> Any:
    ipython = sys.modules.get("IPython")
    return None if ipython is None else ipython.get_ipython()


def _name_file() -> Callable[[str], str | None]:
    return (lambda _: None) if (shell := _shell()) is None else file_namer(shell)


def _scanner(caller: FrameType, *, whole_frame: bool = False) -> Scanner:
    """With `whole_frame`, the caller's locals and globals count as variables wherever it runs."""
    if (shell := _shell()) is None:
        scanner = Scanner(script_host)
    else:
        from ._jupyter.extension import scanner_for

        scanner = scanner_for(shell)
    without_the_caller = scanner.host

    def with_the_caller() -> Host:
        host = without_the_caller()
        if whole_frame:
            host.add_globals(caller.f_globals)
        running.add_locals(host, caller)
        return host

    if shell is None or whole_frame:
        scanner.host = with_the_caller
    return scanner
