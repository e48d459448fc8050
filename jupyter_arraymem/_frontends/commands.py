"""What each command of the line magic does."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from .._heap import engine
from .._model import __version__, files
from .._model.block import HOST
from .._model.diff import Diff, diff
from .._model.errors import InputError, NoRoomError, printable, quoted
from .._model.outcomes import History
from .._model.runs import Runs, largest_few
from .._model.selection import Filter, names_device
from .._model.snapshot import Snapshot, bytes_of, largest_first
from .._questions.earlier import Earlier, remember
from .._questions.inspector import Inspector
from .._questions.look import Look
from .._questions.tree import tree
from .._questions.why import why
from .._release.free import free
from .._release.keep import keep
from .._views import answers, html, text, words
from .._views import tree as tree_view
from .._views import why as why_text
from .._views.history import history as history_as_text
from .._views.layout import Query
from . import engines, pages
from .arguments import Arguments
from .notebook import Notebook
from .output import say, say_json

_FREE = "%live_arrays free"


class Commands:
    def __init__(self, notebook: Notebook) -> None:
        self._notebook = notebook
        self._marks: dict[str, Snapshot] = {}
        self._last_report: Earlier | None = None

    def run(self, arguments: Arguments) -> None:
        getattr(self, f"_{arguments.command or 'report'}")(arguments)

    @property
    def _inspector(self) -> Inspector:
        return self._notebook.inspector()

    def _report(self, arguments: Arguments) -> None:
        if arguments.version:
            capture = "compiled" if engine.is_compiled() else "python"
            document = {"version": __version__, "capture": capture}
            _answer(
                arguments,
                lambda: document,
                lambda: f"jupyter-arraymem {__version__}, {capture} capture",
            )
            return
        if arguments.engines is not None:
            cluster = self._cluster(arguments)
            self._present(cluster.snapshot(), arguments, f"{_FREE} --engines {cluster.name}")
            return
        self._inspector.ask(partial(self._prepare_report, arguments))()

    def _prepare_report(self, arguments: Arguments, look: Look) -> Callable[[], None]:
        """Returns what shows it, to be called once the analysis has let go of the heap."""
        notebook, outline, query = self._notebook, look.outline, _query(arguments)
        if look.complete and query.filter.devices:
            started = [*(device.name for device in outline.devices), *look.libraries.devices()]
            _check_devices(query.filter, [*started, HOST])
        notebook.tracker.note_report(outline)
        if arguments.json:
            shown = look.snapshot(_top(query.filter.apply(outline), arguments.top))
            is_whole = len(shown.buffers) == len(outline.buffers)
            self._last_report = Earlier(shown) if is_whole else remember(look)
            return partial(say_json, shown.to_dict())
        static = pages.live_page(look, pages.printed(query), History())
        self._last_report = remember(look)
        if arguments.text or not notebook.has_front_end:
            return partial(say, text.report(static, _FREE))
        page = notebook.screen(look, query)
        page["moment"]["revision"] += notebook.nothing_follows()  # It will outlast its cell.
        return partial(notebook.widgets.show, static, _FREE, query, page)

    def _why(self, arguments: Arguments) -> None:
        if arguments.engines is not None:
            explanation = self._cluster(arguments).why(arguments.words[0])
        else:
            explanation = why(self._inspector, arguments.words[0], in_detail=arguments.json)
        _answer(arguments, explanation.to_dict, lambda: why_text.text(explanation))

    def _tree(self, arguments: Arguments) -> None:
        words, by, depth = arguments.words, arguments.by, arguments.depth
        if arguments.engines is not None:
            cluster = self._cluster(arguments)
            words = [*cluster.stray_words, *words]
            answer = cluster.tree(next(iter(words), None), by, depth)
        else:
            answer = tree(self._inspector, next(iter(words), None), by, depth)
        _answer(arguments, answer.to_dict, lambda: tree_view.tree(answer))

    def _keep(self, arguments: Arguments) -> None:
        path, _, name = arguments.words
        result = keep(self._inspector, path, name)
        _answer(arguments, result.to_dict, lambda: answers.kept(result))

    def _free(self, arguments: Arguments) -> None:
        options = {
            "dry_run": arguments.dry_run,
            "force": arguments.force,
            "caches": arguments.caches,
        }
        if arguments.engines is not None:
            cluster = self._cluster(arguments)
            release = cluster.free([*cluster.stray_words, *arguments.words], **options)
        else:
            release = free(self._inspector, arguments.words, **options, in_detail=arguments.json)
        _answer(arguments, release.to_dict, lambda: answers.free(release))

    def _mark(self, arguments: Arguments) -> None:
        [name] = arguments.words
        snapshot = self._marks[name] = self._inspector.snapshot()
        _acknowledge(arguments, snapshot, "mark", f"Marked {quoted(name)}")

    def _diff(self, arguments: Arguments) -> None:
        before, since = self._earlier(arguments.words)

        def compare(look: Look) -> Diff:
            changes = diff(before.snapshot, look.outline)
            freed, were = before.with_paths(changes.freed), before.with_paths(changes.were)
            new, moved = look.with_paths(changes.new), look.with_paths(changes.moved)
            return Diff(tuple(new), freed, tuple(moved), changes.complete, were)

        changes = self._inspector.ask(compare)
        _answer(arguments, changes.to_dict, lambda: answers.diff(changes, since))

    def _history(self, arguments: Arguments) -> None:
        now = self._inspector.outline()  # It may correct the record.
        history, track = self._notebook.tracker.record.history(now), self._notebook.settings.track
        _answer(arguments, history.to_dict, lambda: history_as_text(history, is_tracking=track))

    def _save(self, arguments: Arguments) -> None:
        [path] = arguments.words
        if not arguments.force:
            _check_nothing_is_lost(path)
        snapshot = self._inspector.snapshot()
        snapshot.save(path)
        _acknowledge(arguments, snapshot, "path", f"Saved {quoted(path)}")

    def _show(self, arguments: Arguments) -> None:
        self._present(Snapshot.load(arguments.words[0]), arguments, command=None)

    def _present(self, snapshot: Snapshot, arguments: Arguments, command: str | None) -> None:
        """Show a snapshot that is not of this kernel as it is now, so with no widget."""
        _check_devices(arguments.filter, [HOST, *(device.name for device in snapshot.devices)])
        if arguments.json:
            say_json(_top(arguments.filter.apply(snapshot), arguments.top).to_dict())
            return
        page = pages.stored_page(snapshot, _query(arguments))
        if self._notebook.has_front_end and not arguments.text:
            bundle = {
                "text/html": html.report(page, command),
                "text/plain": text.report(page, command),
            }
            self._notebook.shell.display_pub.publish(bundle)
        else:
            say(text.report(page, command))

    def _cluster(self, arguments: Arguments) -> engines.Cluster:
        notebook, strict = self._notebook, arguments.command not in ("free", "tree")
        word, limit = arguments.engines or "", notebook.settings.time_limit
        return engines.find_cluster(notebook.shell.user_ns, word, limit, strict=strict)

    def _earlier(self, names: list[str]) -> tuple[Earlier, str]:
        if not names:
            if self._last_report is None:
                raise InputError(
                    "There is no earlier report to compare with. "
                    "Run %live_arrays or %live_arrays mark NAME first."
                )
            return self._last_report, "the last report"
        [name] = names
        if name in self._marks:
            return Earlier(self._marks[name]), f"the mark {quoted(name)}"
        if os.path.exists(os.path.expanduser(name)):
            return Earlier(Snapshot.load(name)), quoted(name)
        marks = f"The marks are {words.names(self._marks)}" if self._marks else "No mark is set"
        raise InputError(f"{quoted(name)} is neither a mark nor a file. {marks}.")


def _query(arguments: Arguments) -> Query:
    return Query(arguments.filter, top=arguments.top or 0)


def _top(snapshot: Snapshot, top: int | None) -> Snapshot:
    buffers = snapshot.buffers
    if top is not None and isinstance(buffers, Runs):
        buffers = largest_few(buffers.runs, top)
    return replace(snapshot, buffers=largest_first(buffers)[:top], roots=snapshot.roots[:top])


def _check_nothing_is_lost(path: str) -> None:
    if not files.has_content(path):
        return
    try:
        Snapshot.load(path)
    except NoRoomError:
        cause = "there is not the memory to check that it is a snapshot"
    except InputError:
        cause = "it is not a snapshot that this version can read"
    else:
        return
    raise InputError(
        f"{quoted(path)} exists, and {cause}. Choose another name, or replace it with --force."
    )


def _check_devices(narrowing: Filter, devices: list[str]) -> None:
    for word in narrowing.devices:
        if not any(names_device(word, device) for device in devices):
            choices = ", ".join(map(printable, dict.fromkeys(devices)))
            raise InputError(f"{quoted(word)} is not a device in use. Choose from {choices}.")


def _answer(
    arguments: Arguments, document: Callable[[], object], as_text: Callable[[], str]
) -> None:
    if arguments.json:
        say_json(document())
    else:
        say(as_text())


def _acknowledge(arguments: Arguments, snapshot: Snapshot, field: str, done: str) -> None:
    nbytes = bytes_of(snapshot.buffers)
    document = {field: arguments.words[0], "nbytes": nbytes, "complete": snapshot.complete}
    lines = [
        f"{done}: {words.amount(nbytes, snapshot.complete)} in arrays.",
        *words.notes(snapshot),
    ]
    _answer(arguments, lambda: document, lambda: "\n".join(lines))
