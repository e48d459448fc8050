"""The monitor takes readings while a cell runs, for its peaks, the guard and any follower."""

import inspect
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import inf
from time import perf_counter, thread_time
from typing import Any, Protocol

from .._heap import stacks
from .._hosts.lines import Lines
from .._hosts.pending_calls import pause
from .._libraries import out_of_memory, threads
from .._model.block import HOST
from .._model.errors import logged
from .._model.peaks import Peak
from .._model.records import Device
from .._model.sizes import NOTABLE
from .._process import family, gauges
from .._process.workers import meter
from .._scan import counters
from .._scan.counters import Allocators
from .._views import peaks as peak_words
from .cells import Cell, is_main_shell
from .guard import Guard
from .readings import RunningCell
from .sampler import Sampler

_QUICK, _SLOW = 0.01, 0.05
"""Seconds between readings, while memory is rising to a new height and otherwise."""
_SHARE_FOR_DEVICES, _SHARE_WITH_NO_DEVICE = 0.005, 0.001
"""The share of the time that reading devices may take. It is less until one has started."""
_UNFELT_SECONDS, _HUNG_SECONDS = 0.02, 1.0
_LONGEST_PAUSE = 30.0


class MemoryGuardStop(BaseException):
    """This ends a cell that caught the guard's error and grows on, past `except Exception`."""


class Settings(Protocol):
    """These are the user's settings, as tracking reads them."""

    track: bool
    record: bool
    explain_oom: bool
    time_limit: float
    memory_guard: str | float | None

    def size_of(self, setting: str, limit: int | None = None) -> int | None: ...


class Follower(Protocol):
    """A follower gets each reading of one cell, and may have the cell paused."""

    def on_reading(self, run: RunningCell) -> bool:
        """On the sampler's thread, so it may read no object. True asks for a pause."""

    def in_a_pause(self) -> None: ...


class Monitor:
    """This follows one running cell at a time, on the sampler's thread."""

    def __init__(self, shell: Any, settings: Settings) -> None:
        self._shell, self._settings = shell, settings
        self._sampler, self._guard = Sampler(), Guard()
        self._worker_sampler = Sampler("workers")
        self._most_of_workers = inf
        """The most of their bytes that count against the guard in this cell."""
        self._device_costs = deque([0.0], maxlen=3)
        self._reading_devices_since = inf
        self._allocators = Allocators()
        self._limit = gauges.limit()
        self._source: str | None = None
        self._thread = 0
        self._info: object = None
        self.run: RunningCell | None = None
        self.follower: Follower | None = None
        self.listener: Callable[[RunningCell], object] | None = None
        """It is given each reading, and has them taken even if nothing else needs them."""
        self.on_reading: list[Callable[[RunningCell, int | None], object]] = []
        """They are given each reading that is taken in any case, with its line."""

    def begin(self, cell: Cell) -> None:
        """Follows a cell, unless it is a subshell's and another is being followed."""
        if self._source is None or self._thread == threading.get_ident() or is_main_shell():
            self._source, self._info = cell.info.raw_cell, cell.info
            self._thread = threading.get_ident()
            self.run = self.follower = None
            self.apply_settings()

    def end(self, cell: Cell) -> tuple[RunningCell | None, tuple[Peak, ...]]:
        """Returns a cell's readings and peaks, if it is the one that is being followed."""
        if self._thread != threading.get_ident():
            return None, ()
        run, self.run, self._source = self.run, None, None
        pause.cancel()
        # An error would take the place of the user's.
        with suppress(KeyboardInterrupt), logged("Ending a cell's readings"):
            if run is not None and HOST in run.marks:
                first = run.marks[HOST].first
                counters.wait_for_releases(since=first.in_use - first.workers)
            return run, self.peaks(run, cell.number)
        return run, ()

    def close(self) -> None:
        self.run = self._source = self.follower = None
        pause.cancel()
        pause.allow_waking(False)
        self._sampler.close()
        self._worker_sampler.close()

    def apply_settings(self, change: object = None) -> None:
        """Starts the readings and sets the guard, as a cell begins or a setting changes."""
        guard = self._settings.memory_guard
        is_wanted = self._settings.track or guard is not None or self.listener is not None
        if guard is None:
            self._guard.level = None
        pause.allow_waking(guard is not None)
        if is_wanted and self.follow() and guard is not None:
            with logged("Setting the guard"):
                limit, is_a_share = gauges.limit(), self._settings.size_of("memory_guard") is None
                is_theirs_too = not (is_a_share and gauges.limit_is_per_process())
                workers = meter.now() if is_theirs_too else 0
                used = (gauges.undroppable_bytes() or 0) + workers
                self._guard.set(self._settings.size_of("memory_guard", limit), limit, used)
                # Stopping a cell ends no worker, and the next may be the one that ends them.
                were_told = workers > 0 and self._guard.has_fired
                self._most_of_workers = inf if is_theirs_too and not were_told else workers

    def follow(self) -> RunningCell | None:
        """Take readings for the rest of this thread's cell, if it is known to be running one."""
        if self._source is None or self._thread != threading.get_ident():
            return None
        if self.run is None:
            with logged("Starting a cell's readings"):
                runs_code = inspect.unwrap(self._shell.run_code).__code__
                run = RunningCell(Lines(self._source, runs_code))
                run.read_the_host(None)
                if self._devices_are_quick:
                    run.note_devices(self._of_the_devices(), None)
                self.run = run
                self._sampler.repeat(partial(self._sample, run))
        return self.run

    def peaks(self, run: RunningCell | None, cell: int | None) -> tuple[Peak, ...]:
        """Returns a cell's peaks up to this moment."""
        with logged("Reading a cell's peaks"):
            if run is not None:
                self._allocators = run.with_its_answers(self._allocators)
                allocators = self._of_the_devices() if self._devices_are_quick else Allocators()
                now = allocators.counters()
                now |= {HOST: host} if (host := run.host_now()) else {}
                run.note({d: reading for d, reading in now.items() if d not in run.marks}, None)
                peaks = (mark.peak(now.get(d), cell) for d, mark in run.marks.copy().items())
                return tuple(self._completed(p, run, allocators) for p in peaks if p.nbytes)
        return ()

    def _completed(self, peak: Peak, run: RunningCell, allocators: Allocators) -> Peak:
        line, limit, room = peak.line, peak.limit, None
        if peak.rise >= NOTABLE and line is None and len(statements := run.lines.statements) == 1:
            [line] = statements
        if peak.device == HOST:
            limit = self._limit = gauges.limit() if peak.rise >= NOTABLE else self._limit
        # Only a rise brings it nearer to a limit. A request that failed has shown what is left.
        if peak.rise >= NOTABLE and not self._was_refused():
            is_host, device = peak.device == HOST, Device(peak.device, {})
            room = gauges.room_and_cause() if is_host else counters.room_on(device, allocators)
        if peak.workers and room and room.is_per_process:
            limit = None
        return replace(peak, line=line, limit=limit, room=room)

    def _was_refused(self) -> bool:
        result = self._shell.last_execution_result
        error = result.error_in_exec if result and result.info is self._info else None
        return error is not None and out_of_memory.find(error) is not None

    @property
    def _devices_are_quick(self) -> bool:
        """The cell's own thread must not wait for a slow allocator."""
        is_hung = perf_counter() - self._reading_devices_since > _HUNG_SECONDS
        return min(self._device_costs.copy()) < _UNFELT_SECONDS and not is_hung

    def _of_the_devices(self) -> Allocators:
        start = self._reading_devices_since = perf_counter()
        try:
            now = self._allocators = counters.of_the_devices(self._allocators)
            return now
        finally:
            self._reading_devices_since = inf
            cost = perf_counter() - start
            # One slow reading may be the machine's doing, unless it is very slow.
            self._device_costs += [cost] * (3 if cost > _HUNG_SECONDS else 1)

    def _sample(self, run: RunningCell) -> float | None:
        threads.claim()
        if run is not self.run:
            return None
        run.count_workers()
        with run.lock:
            run.read_the_host(line := run.line())
            is_past_the_guard = self._past_the_guard(run, meter.recent) is not None
        if is_past_the_guard:
            if run.marks[HOST].latest.workers:  # They grow on while the cell waits for them.
                pause.wake()
            pause.ask(partial(self._in_a_pause, run), _LONGEST_PAUSE)
        for each in self.on_reading:
            each(run, line)
        if not run.has_workers and family.may_have_children():
            run.has_workers = True
            self._worker_sampler.repeat(partial(self._sample_the_workers, run))
        if perf_counter() >= run.devices_due:
            self._sample_the_devices(run, line)
        if (follower := self.follower) is not None and follower.on_reading(run):
            with run.lock:
                pause.ask(partial(self._in_a_pause, run), _LONGEST_PAUSE)
                # It may wait for long, and will be paused as soon as it wakes.
                if run.lines.is_waiting(stacks.positions(run.thread)):
                    follower.in_a_pause()
        if (listener := self.listener) is not None:
            listener(run)
        marks = run.marks.copy().items()
        is_rising = any(mark.is_rising and run.age(device) < _SLOW for device, mark in marks)
        run.wait = _QUICK if is_rising else min(max(run.wait * 1.25, _QUICK), _SLOW)
        return run.wait

    def _sample_the_workers(self, run: RunningCell) -> float | None:
        is_guarded = self._guard.level is not None
        return meter.take_a_turn(is_guarded=is_guarded) if run is self.run else None

    def _sample_the_devices(self, run: RunningCell, line: int | None) -> None:
        before = thread_time()
        run.note_devices(now := self._of_the_devices(), line)
        self._allocators = run.with_its_answers(now)
        run.ask_its_thread(self._allocators)
        # One dear reading, such as the first, does not put the next off.
        last_cost, run.devices_cost = run.devices_cost, thread_time() - before
        has_devices = now.unread or any(now.levels.values())
        share = _SHARE_FOR_DEVICES if has_devices else _SHARE_WITH_NO_DEVICE
        run.devices_due = perf_counter() + min(last_cost, run.devices_cost) / share

    def _of_the_workers(self, read: Callable[[], int]) -> int:
        return int(min(read(), self._most_of_workers))

    def _past_the_guard(self, run: RunningCell, read_workers: Callable[[], int]) -> int | None:
        """The bytes that count against the guard, if they are too many for this cell."""
        used = None if self._guard.level is None else gauges.undroppable_bytes()
        used = used and used + self._of_the_workers(read_workers)
        is_passed = used is not None and self._guard.is_passed(used)
        return used if is_passed and run.is_on_main and not run.lines.are_all_questions else None

    def _in_a_pause(self, run: RunningCell) -> BaseException | None:
        """Stops the cell, or lets the follower in. Where it cannot, the next reading asks again."""
        threads.claim()
        with run.lock:
            if run is not self.run or not run.lines.can_be_stopped(stacks.positions(run.thread)):
                return None
            used = self._past_the_guard(run, meter.now)
            if used is not None and not self._guard.lets_it_rise(used):
                return self._fire(run, used)
            if (follower := self.follower) is not None:
                follower.in_a_pause()
        return None

    def _fire(self, run: RunningCell, used: int) -> BaseException:
        guard, was_ignored = self._guard, self._guard.was_ignored
        later = guard.in_a_later_cell(used)
        level, workers = guard.level or 0, self._of_the_workers(meter.recent)
        error = MemoryError(peak_words.past_the_guard(used, workers, level, guard.mark, later))
        guard.fire(used)
        run.stopped_at.append(run.line())
        if not was_ignored:
            return error
        stop = MemoryGuardStop(peak_words.GUARD_IGNORED)
        stop.__cause__ = error  # By which the out-of-memory help knows it.
        return stop
