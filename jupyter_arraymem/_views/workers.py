"""This module words the memory that is in other processes: workers, and other kernels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .._model.basics import grouped
from .._model.block import HOST
from .._model.records import Worker, endings, workers_bytes
from .._model.sizes import LARGE
from .._model.snapshot import Snapshot, workers_of
from .._model.text import format_size, name_list, printable, short_path
from .words import amount, counted

_MOST_OWNERS, _MOST_ENDINGS = 4, 4


@dataclass(frozen=True)
class Advice:
    """This is a sentence, and any code that it leads to."""

    text: str
    code: str = ""

    def lines(self) -> list[str]:
        return [self.text, *(f"    {line}" for line in self.code.splitlines())]


def in_short(workers: Sequence[Worker]) -> str:
    size = amount(workers_bytes(workers), all(worker.nbytes is not None for worker in workers))
    return f"{size} in {counted(len(workers), 'worker')}"


def line(workers: Sequence[Worker]) -> str:
    """Returns the line below the process's, if there is anything to tell."""
    if workers_bytes(workers) < LARGE and all(worker.nbytes is not None for worker in workers):
        return ""
    return f"besides, {in_short(workers)} (what only each has)"


def advice(snapshot: Snapshot, *, is_live: bool = True) -> Iterator[Advice]:
    """Yields who owns the large workers, how to end them, and why they may be so large."""
    workers = workers_of(snapshot)
    by_owner = sorted(
        grouped((w.root, w) for w in workers).items(), key=lambda p: -workers_bytes(p[1])
    )
    for root, own in by_owner[:_MOST_OWNERS]:
        if workers_bytes(own) >= LARGE:
            yield _of_an_owner(root, own, is_live=is_live)
    if cause := _copying(snapshot, workers):
        yield Advice(cause)


def _copying(snapshot: Snapshot, workers: Sequence[Worker]) -> str:
    """Explains large forks, if there are many Python objects for them to have copied."""
    held = [(root.python or 0, (root.name,)) for root in snapshot.roots]
    nbytes, names = max([(0, ()), *held, *((g.python, g.roots) for g in snapshot.groups or ())])
    if nbytes < LARGE or not any(w.forked and (w.nbytes or 0) >= LARGE for w in workers):
        return ""
    return (
        "A forked worker slowly copies the Python objects that it reads, such as the "
        f"{format_size(nbytes)} in {name_list(names, 3)}. Data in a NumPy array, a tensor or an "
        "Arrow table stays shared."
    )


def other_kernels(snapshot: Snapshot, device: str | None = None) -> Iterator[str]:
    """Yields a line for each limit that they hold much of, or only for that of `device`."""
    for others in snapshot.process.kernels if snapshot.process else ():
        if device in (None, others.device):
            who = "Another kernel of yours holds"
            who = who if others.count == 1 else f"{others.count:,} other kernels of yours hold"
            where = "of host memory" if others.device == HOST else f"on {printable(others.device)}"
            yield (
                f"{who} {format_size(others.nbytes)} of the {format_size(others.limit)} {where}. "
                "To see which: %live_arrays kernels"
            )


def _of_an_owner(root: str | None, workers: list[Worker], *, is_live: bool) -> Advice:
    largest = sorted(workers, key=lambda worker: -(worker.nbytes or 0))
    names = name_list((f"{worker.name} (pid {worker.pid})" for worker in largest), 3)
    if root is None:
        return Advice(f"{in_short(workers)} has no owner that we know: {names}.")
    fact = f"{short_path(root, 40)} has {in_short(workers)}"
    if not (is_live and (ways := endings(workers))):
        return Advice(f"{fact}: {names}.")
    ways = [way for way in ways if way[2] == ways[0][2]][:_MOST_ENDINGS]
    nbytes, code = sum(way[1] for way in ways), "\n".join(printable(way[0]) for way in ways)
    return Advice(f"{fact}. To free {format_size(nbytes)}, and lose {printable(ways[0][2])}:", code)
