"""The meter follows the memory of this process's descendants, which share its limit.

What only a worker has is dear to measure. So that is done in turns, on a thread of its own, and
in between the growth of its anonymous memory is added, which is cheap to read. A page that a
forked worker copies changes no counter, and shows only at its next turn.
"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from time import perf_counter, thread_time
from typing import NamedTuple

import psutil

from .._model.records import Worker
from .._model.sizes import SIZEABLE
from . import family

_SHARE_FOR_COUNTERS, _SHARE_FOR_LISTING = 0.002, 0.001
"""The share of the time that each may take. Both hold the GIL."""
_SHARE_FOR_MEASURING = min(0.001 * (os.cpu_count() or 1), 0.05)
_SHARE_FOR_A_GUARD = 0.1
"""These are shares of one core, without the GIL."""
_SAVED_SECONDS = 0.05
"""What is saved up between cells, so that new workers need not wait."""
_SHORTEST_WAIT, _SHORTEST_TURN, _LIST_IS_OLD = 0.1, 0.2, 10.0


class _Base(NamedTuple):
    """This is what only one worker had when it was last measured."""

    parent: int
    own: int
    anonymous: int
    measured_at: float


class WorkerMeter:
    """This gives the bytes that only the descendants have, and the system cannot drop."""

    def __init__(self) -> None:
        self._bases: dict[int, _Base] = {}
        self._parents: dict[int, int] = {}
        self._latest = 0
        self._read_due = self._list_due = self._listed_at = self._measure_due = 0.0

    def recent(self) -> int:
        """Returns the last reading, or takes one if that is due."""
        return self.now() if perf_counter() >= self._read_due else self._latest

    def now(self) -> int:
        """Takes a reading. A few small helpers count as nothing, so that peaks stay exact."""
        start, bases, total = thread_time(), self._bases, 0
        # Between two cells, a worker may have ended and left its id to a stranger.
        is_unsure = perf_counter() - self._read_due > _LIST_IS_OLD
        for pid in list(bases):
            if (base := bases.get(pid)) is None:
                continue
            if is_unsure and family.parent_of(pid) != base.parent:
                bases.pop(pid, None)
            elif sys.platform != "linux":
                total += base.own if psutil.pid_exists(pid) else 0
            elif (pages := family.pages(pid)) is None:
                bases.pop(pid, None)
            elif (own := base.own + pages.anonymous_bytes - base.anonymous) >= 0:
                total += own
            else:  # It has let go of what it shared with its parent.
                bases[pid] = base._replace(own=0, anonymous=pages.anonymous_bytes)
        self._latest = total if total >= SIZEABLE else 0
        self._read_due = perf_counter() + (thread_time() - start) / _SHARE_FOR_COUNTERS
        return self._latest

    def take_a_turn(self, *, is_guarded: bool) -> float:
        """Looks for new workers and measures one, if that is due. Returns the seconds to wait."""
        if perf_counter() >= self._list_due:
            start = thread_time()
            self._list(self._parents if perf_counter() - self._listed_at < _LIST_IS_OLD else {})
            wait = (thread_time() - start) / _SHARE_FOR_LISTING
            self._list_due = perf_counter() + min(max(wait, _SHORTEST_WAIT), _LIST_IS_OLD / 2)
        bases, now = self._bases.copy(), perf_counter()
        pid = min(bases, key=lambda pid: bases[pid].measured_at, default=None)
        if pid is None:
            return max(self._list_due - now, _SHORTEST_WAIT)
        due = max(self._measure_due, bases[pid].measured_at + _SHORTEST_TURN)
        if now < due:
            return max(min(due, self._list_due) - now, _SHORTEST_WAIT)
        start = thread_time()
        self._measure(pid, bases[pid].parent)
        share = _SHARE_FOR_A_GUARD if is_guarded else _SHARE_FOR_MEASURING
        earliest = now - _SAVED_SECONDS / share
        self._measure_due = max(self._measure_due, earliest) + (thread_time() - start) / share
        return 0.0

    def measure_all(self, in_time: Callable[[], bool]) -> tuple[Worker, ...]:
        """Returns every descendant as it is now. One that there is no time for has no size."""
        found = []
        for pid, parent in self._list({}).items() if family.may_have_children() else ():
            with suppress(psutil.Error):
                if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
                    name, own = process.name(), self._measure(pid, parent) if in_time() else None
                    is_our_fork = parent == os.getpid() and family.is_a_fork(pid)
                    nbytes = own.nbytes if own else None
                    found.append(Worker(pid, name, nbytes, None, parent, is_our_fork))
        return tuple(found)

    def _list(self, known: dict[int, int]) -> dict[int, int]:
        self._parents, self._listed_at = family.parents(known), perf_counter()
        found, bases = family.descendants(os.getpid(), self._parents), self._bases
        for pid in bases.keys() - found.keys():
            bases.pop(pid, None)
        for pid in found.keys() - bases.keys():
            is_a_fork, pages = family.is_a_fork(pid), family.pages(pid)
            if pages or sys.platform != "linux":
                anonymous = pages.anonymous_bytes if pages else 0
                bases[pid] = _Base(found[pid], 0 if is_a_fork else anonymous, anonymous, 0)
        return found

    def _measure(self, pid: int, parent: int) -> family.Own | None:
        before, own, after = family.pages(pid), family.own_memory(pid, parent), family.pages(pid)
        # If it changed meanwhile, the higher count errs towards less.
        anonymous = max((each.anonymous_bytes for each in (before, after) if each), default=0)
        if own is not None:
            self._bases[pid] = _Base(parent, own.undroppable, anonymous, perf_counter())
        elif base := self._bases.get(pid):
            self._bases[pid] = base._replace(measured_at=perf_counter())
        return own


meter = WorkerMeter()
if hasattr(os, "register_at_fork"):  # A fork must not count its siblings as its workers.
    os.register_at_fork(after_in_child=lambda: WorkerMeter.__init__(meter))
