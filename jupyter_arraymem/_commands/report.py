"""The report is the command with no name. `save` writes one to a file, and `show` opens it."""

import json
from argparse import Namespace
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

from .._explain.baseline import Baseline, baseline_of
from .._heap import backend
from .._libraries import catalog
from .._libraries.adapter import Adapter, Allocator, defines
from .._model import __version__, codec, files
from .._model.basics import summed
from .._model.block import HOST
from .._model.errors import InputError, NoRoomError
from .._model.outcomes import History
from .._model.records import HOLDERS, Process
from .._model.runs import Runs
from .._model.selection import Filter, names_device
from .._model.snapshot import Snapshot, bytes_of, largest_first, read_snapshot, sum_totals
from .._model.text import parse_size, printable, quoted
from .._scan.analysis import Analysis
from .._views import answers as answers_view
from .._views import html, text
from .._views.layout import Query
from .._views.words import say
from . import cluster, pages
from .base import ENGINES, Command, Context, Flag, Notebook, Options, items_of, whole_number
from .cluster import Answers, ClusterCommand

_FREE = "%live_arrays free"
_FILTERS = (
    Flag("--holder", f"only these: {', '.join(HOLDERS)}", "H", repeats=True),
    Flag("--library", "only the arrays of this library", "L", repeats=True),
    Flag("--device", "only this device, such as cuda:0", "D", repeats=True),
    Flag("--min-size", "only buffers this large, such as 1MB or 1.5GiB", "SIZE"),
    Flag("--top", "only the N largest", "N"),
)
_VERSION = Flag("--version", "print the version, and which capture is in use")


@codec.written_with(query=codec.never)
@dataclass(frozen=True)
class Report(ClusterCommand[Snapshot]):
    """Show which buffers are alive, and who holds each."""

    name = ""
    flags = (*_FILTERS, ENGINES, _VERSION)
    query: Query = field(default_factory=Query)
    wants_version: bool = False

    @classmethod
    def parse(cls, words: list[str], flags: Namespace) -> Self:
        return cls((), _query(flags), flags.version)

    def run(self, context: Context) -> Snapshot:
        return context.scanner().snapshot()

    def execute(self, notebook: Notebook, options: Options) -> None:
        if self.wants_version:
            capture = "compiled" if backend.is_compiled() else "python"
            document = json.dumps({"version": __version__, "capture": capture})
            line = f"jupyter-arraymem {__version__}, {capture} capture"
            say(document if options.as_json else line)
        elif options.engines is not None:
            snapshot, flag = self.on_a_cluster(notebook, options.engines)
            _present(notebook, options, snapshot, self.query, f"{_FREE} {flag}")
        else:
            notebook.scanner().analyze(partial(self._prepare, notebook, options))()

    def read(self, document: Any) -> Snapshot:
        return read_snapshot(document, "an engine's answer")

    def merge(self, answers: Answers[Snapshot]) -> Snapshot:
        return answers.joined(
            Snapshot,
            buffers=cluster.all_buffers,
            roots=cluster.all_roots,
            devices=cluster.renamed,
            totals=lambda each: sum_totals(each.values()),
            process=_all_processes,
            programs=cluster.renamed,
            groups=lambda each: tuple(
                replace(group, roots=cluster.prefixed({tag: group.roots}))
                for tag, groups in each.items()
                for group in groups or ()
            ),
            unmeasured=partial(cluster.renamed, name="root"),
            caches=cluster.total_if_any,
            caches_unsure=cluster.total_if_any,
        )

    def _prepare(self, notebook: Notebook, options: Options, scan: Analysis) -> Callable[[], None]:
        """Returns what shows the report, to be called once the scan has let go of the heap."""
        outline, query = scan.outline, self.query
        if scan.complete and query.filter.devices:
            started = scan.libraries.all_of(Allocator.devices)
            _check_devices(query.filter, [*(each.name for each in outline.devices), *started, HOST])
        notebook.tracker.note_report(outline)
        if options.as_json:
            shown = scan.snapshot(_narrowed(outline, query))
            is_whole = len(shown.buffers) == len(outline.buffers)
            notebook.last_report = Baseline(shown) if is_whole else baseline_of(scan)
            return partial(self.show, shown, options)
        page = pages.live_page(scan, pages.printed(query), History())
        notebook.last_report = baseline_of(scan)
        if options.as_text or notebook.prepare_widget is None:
            return partial(say, text.report(page, _FREE))
        return notebook.prepare_widget(scan, query, page)


@dataclass(frozen=True)
class Save(Command[Context, Snapshot]):
    """Write a snapshot as JSON."""

    name, usage, takes = "save", "FILE", range(1, 2)
    flags = (Flag("--force", "save: replace any file"),)
    path: str
    force: bool

    @classmethod
    def parse(cls, words: list[str], flags: Namespace) -> Self:
        return cls(words[0], flags.force)

    def run(self, context: Context) -> Snapshot:
        if not self.force:
            _check_nothing_is_lost(self.path)
        snapshot = context.scanner().snapshot()
        snapshot.save(self.path)
        return snapshot

    def render(self, result: Snapshot) -> str:
        return answers_view.stored(result, self.path, is_a_file=True)

    def document(self, result: Snapshot) -> dict[str, Any]:
        return {"path": self.path, "nbytes": bytes_of(result.buffers), "complete": result.complete}


@dataclass(frozen=True)
class Show(Command[Notebook, Snapshot]):
    """Show a saved snapshot."""

    name, usage, takes, flags = "show", "FILE", range(1, 2), _FILTERS
    path: str
    query: Query

    @classmethod
    def parse(cls, words: list[str], flags: Namespace) -> Self:
        return cls(words[0], _query(flags))

    def execute(self, notebook: Notebook, options: Options) -> None:
        _present(notebook, options, Snapshot.load(self.path), self.query, None)


def _present(
    notebook: Notebook, options: Options, snapshot: Snapshot, query: Query, free: str | None
) -> None:
    """Shows a snapshot that is not of this kernel as it is now, and so has no widget."""
    _check_devices(query.filter, [HOST, *(device.name for device in snapshot.devices)])
    if options.as_json:
        say(json.dumps(_narrowed(snapshot, query).to_dict()))
        return
    page = pages.stored_page(snapshot, query)
    if options.as_text or notebook.prepare_widget is None:
        say(text.report(page, free))
    else:
        bundle = {"text/html": html.report(page, free), "text/plain": text.report(page, free)}
        notebook.shell.display_pub.publish(bundle)


def _query(flags: Namespace) -> Query:
    holders, libraries = items_of(flags.holder), items_of(flags.library)
    known = [adapter.name for adapter in catalog.known() if defines(adapter, Adapter.handles)]
    for kind, words, choices in (("holder", holders, HOLDERS), ("library", libraries, known)):
        for word in words:
            if word not in choices:
                raise InputError(
                    f"{quoted(word)} is not a {kind}. Choose from {', '.join(choices)}."
                )
    narrowing = Filter(
        tuple(holder for holder in HOLDERS if holder in holders),
        libraries,
        items_of(flags.device),
        0 if flags.min_size is None else parse_size(flags.min_size),
    )
    return Query(narrowing, top=whole_number("--top", flags.top) or 0)


def _narrowed(whole: Snapshot, query: Query) -> Snapshot:
    snapshot, top = query.filter.apply(whole), query.top or None
    buffers = snapshot.buffers
    if top is not None and isinstance(buffers, Runs):
        buffers = buffers.largest_few(top)
    return replace(snapshot, buffers=largest_first(buffers)[:top], roots=snapshot.roots[:top])


def _all_processes(each: Mapping[str, Process | None]) -> Process | None:
    """Returns the engines as one process. They need not share a machine, so it has no limit."""
    if None in each.values() or not each:
        return None
    parts = summed(
        pair for process in filter(None, each.values()) for pair in process.parts.items()
    )
    return Process(parts.total(), None, dict(parts))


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
