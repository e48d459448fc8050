"""The Python API. It works the same in IPython, in a script and under pytest."""

import sys
from collections.abc import Callable
from types import FrameType, TracebackType
from typing import Any, cast

from ._heap import static
from ._hosts import running
from ._hosts.host import Host
from ._hosts.script import script_host
from ._model import outcomes, parts
from ._model.blocks import Blocks, joined
from ._model.records import Buffer
from ._model.snapshot import Snapshot, largest_first
from ._questions import live_arrays as _live_arrays
from ._questions import tree as _tree
from ._questions import why as _why
from ._questions.inspector import Inspector
from ._questions.look import Look
from ._release import free as _free
from ._release import keep as _keep
from ._views import answers
from ._views import tree as tree_view
from ._views import why as why_text
from ._views.words import INCOMPLETE


class Explanation(outcomes.Explanation):
    def __repr__(self) -> str:
        return why_text.text(self)


class Release(outcomes.Release):
    def __repr__(self) -> str:
        return answers.free(self)


class Tree(parts.Tree):
    def __repr__(self) -> str:
        return tree_view.tree(self)


def live_arrays() -> list[Any]:
    """One array per buffer, without those that only history or garbage holds."""
    return _live_arrays.live_arrays(_inspector(sys._getframe(1)))


def snapshot() -> Snapshot:
    """Which buffers are alive and who holds each, as plain data that keeps no array alive."""
    return _inspector(sys._getframe(1)).snapshot()


def why(target: object) -> Explanation:
    """Who holds `target`: a root, a path or a buffer id as text, or an array itself."""
    inspector = _inspector(sys._getframe(1))
    if static.is_a(target, str):
        return Explanation(**vars(_why.why(inspector, str.__str__(cast(str, target)))))
    box = [target]
    del target
    return Explanation(**vars(_why.why_object(inspector, box)))


def tree(target: str | None = None, *, by: str = "part", depth: int | None = None) -> Tree:
    """The bytes of a target or of everything, by `part`, `role`, `dtype` or `device`."""
    answer = _tree.tree(_inspector(sys._getframe(1)), target, parts.grouping(by), depth)
    return Tree(**vars(answer))


def keep(path: str, name: str) -> outcomes.Kept:
    """Bind what `path` leads to, to a new global variable."""
    return _keep.keep(_inspector(sys._getframe(1)), path, name)


def free(
    *targets: str, dry_run: bool = False, force: bool = False, caches: bool = False
) -> Release:
    """Give back what only history and garbage hold, or the targets. See `%live_arrays free`."""
    inspector = _inspector(sys._getframe(1))
    release = _free.free(inspector, targets, dry_run=dry_run, force=force, caches=caches)
    return Release(**vars(release))


class no_leaks:  # noqa: N801
    """A `with` block that raises AssertionError, with paths, if it leaves new buffers alive."""

    def __enter__(self) -> None:
        self._before = _inspector(sys._getframe(1), whole_frame=True).ask(_sizes)

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if kind is not None:
            return
        leaked = _inspector(sys._getframe(1), whole_frame=True).ask(self._leaks)
        if leaked is None:
            raise AssertionError(f"no_leaks cannot tell. {INCOMPLETE}")
        if leaked:
            raise AssertionError(answers.leaks(leaked))

    def _leaks(self, look: Look) -> tuple[Buffer, ...] | None:
        if self._before is None or not look.complete:
            return None
        alive = (
            blocks for label, blocks in look.verdicts.groups.items() if label.holder != "garbage"
        )
        (before, sizes), now = self._before, joined(alive)
        grown = (b for b in now.objects if sizes.get(b.serial, b.nbytes) != b.nbytes)
        new = {*now.without(before), *grown}
        return largest_first(look.with_paths(look.buffers_of(new)))


def _sizes(look: Look) -> tuple[Blocks, dict[int, int]] | None:
    """Noise too, so that old arrays do not look new once their holder has grown large."""
    blocks = look.verdicts.blocks
    return (blocks, {b.serial: b.nbytes for b in blocks.objects}) if look.complete else None


def _inspector(caller: FrameType, *, whole_frame: bool = False) -> Inspector:
    """With `whole_frame`, the caller's locals and globals count as variables wherever it runs."""
    ipython = sys.modules.get("IPython")
    shell = None if ipython is None else ipython.get_ipython()
    if shell is None:
        inspector = Inspector(script_host)
    else:
        from ._frontends.extension import inspector_for

        inspector = inspector_for(shell)
    if shell is None or whole_frame:
        inspector.host = _with_caller(inspector.host, caller, with_globals=whole_frame)
    return inspector


def _with_caller(
    make_host: Callable[[], Host], caller: FrameType, *, with_globals: bool
) -> Callable[[], Host]:
    def make() -> Host:
        host = make_host()
        if with_globals:
            running.add_globals(host, caller)
        running.add_locals(host, caller)
        return host

    return make
