"""The Python API. It works the same in IPython, in a script and under pytest."""

import sys
from collections.abc import Callable
from types import FrameType, TracebackType
from typing import Any

from ._analysis.inspector import Inspector
from ._analysis.report import Report
from ._analysis.world import World, add_locals, is_dunder, keys_of_objects, plain_world
from ._model import outcomes
from ._model.diff import diff
from ._model.records import Buffer
from ._model.snapshot import Snapshot
from ._views import answers
from ._views.overview import incomplete_note


class Explanation(outcomes.Explanation):
    def __repr__(self) -> str:
        return answers.why(self)


class Release(outcomes.Release):
    def __repr__(self) -> str:
        return answers.free(self)


def live_arrays() -> list[Any]:
    """One array per buffer, without those that only history or garbage holds."""
    return _inspector(sys._getframe(1)).live_arrays()


def snapshot() -> Snapshot:
    """Which buffers are alive and who holds each, as plain data that keeps no array alive."""
    return _inspector(sys._getframe(1)).snapshot()


def why(target: object) -> Explanation:
    """Who holds `target`: a root, a path or a buffer id as text, or an array itself."""
    inspector = _inspector(sys._getframe(1))
    if type(target) is str:
        return Explanation(**vars(inspector.why(target)))
    box = [target]
    del target
    return Explanation(**vars(inspector.why_object(box)))


def free(*targets: str, dry_run: bool = False, force: bool = False) -> Release:
    """Give back what only history and garbage hold, or the targets. See `%live_arrays free`."""
    release = _inspector(sys._getframe(1)).free(targets, dry_run=dry_run, force=force)
    return Release(**vars(release))


class no_leaks:  # noqa: N801
    """A `with` block that raises AssertionError, with paths, if it leaves new buffers alive."""

    def __enter__(self) -> None:
        self._before = _inspector(sys._getframe(1), whole_frame=True).examine(lambda r: r.outline)

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if kind is not None:
            return
        leaked, complete = _inspector(sys._getframe(1), whole_frame=True).examine(self._leaks)
        if not complete:
            raise AssertionError(f"no_leaks cannot tell. {incomplete_note()}")
        if leaked:
            raise AssertionError(answers.leaks(leaked))

    def _leaks(self, report: Report) -> tuple[list[Buffer], bool]:
        changes = diff(self._before, report.outline)
        return report.with_paths(b for b in changes.new if b.holder != "garbage"), changes.complete


def _inspector(caller: FrameType, *, whole_frame: bool = False) -> Inspector:
    """With `whole_frame`, the caller's locals and globals count as variables wherever it runs."""
    ipython = sys.modules.get("IPython")
    shell = None if ipython is None else ipython.get_ipython()
    if shell is None:
        inspector = Inspector(plain_world)
    else:
        from ._shell.extension import inspector_for

        inspector = inspector_for(shell)
    if shell is None or whole_frame:
        inspector.world = _with_caller(inspector.world, caller, with_globals=whole_frame)
    return inspector


def _with_caller(
    make_world: Callable[[], World], caller: FrameType, *, with_globals: bool
) -> Callable[[], World]:
    def make() -> World:
        world, shared = make_world(), caller.f_globals
        if with_globals and not any(shared is known for known in world.containers):
            world.add_variables(shared, [k for k in keys_of_objects(shared) if not is_dunder(k)])
        add_locals(world, caller)
        return world

    return make
