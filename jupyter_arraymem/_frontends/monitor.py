"""What happens while a cell runs: its peaks, the guard, and readings for whoever follows them."""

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
from .._hosts.pause import pause
from .._libraries import shortage, threads
from .._model.block import HOST
from .._model.peaks import Peak
from .._model.records import Device
from .._process import gauges
from .._process.slack import Slack
from .._questions import counters, rooms
from .._questions.counters import Allocators
from .._views import peaks as peak_words
from .._watch.climb import SLIGHT
from .._watch.guard import Guard
from .._watch.sampler import Sampler
from .cells import is_main_shell
from .run import Run
from .settings import ArrayMem, guard_in_bytes

_QUICK, _SLOW = 0.01, 0.05
"""Seconds between readings, while memory is rising to a new height and otherwise."""
_SHARE_FOR_DEVICES, _SHARE_WITH_NO_DEVICE = 0.005, 0.001
"""The share of the time that reading devices may take. It is less until one has started."""
_UNFELT_SECONDS, _HUNG_SECONDS = 0.02, 1.0
_LONGEST_PAUSE = 30.0


class MemoryGuardStop(BaseException):
    """Ends a cell that has caught the guard's error and grows on, past any `except Exception`."""


class Follower(Protocol):
    def on_reading(self, run: Run) -> bool:
        """On the sampler's thread, so it may read no object. True asks for a pause."""

    def in_a_pause(self) -> None: ...


class Monitor:
    def __init__(self, shell: Any, settings: ArrayMem) -> None:
        self._shell, self._settings = shell, settings
        self._sampler, self._guard = Sampler(Slack()), Guard()
        self._device_costs = deque([0.0], maxlen=3)
        self._reading_devices_since = inf
        self._allocators = Allocators()
        self._limit = gauges.limit()
        self._source: str | None = None
        self._thread = 0
        self._info: object = None
        self.run: Run | None = None
        self.follower: Follower | None = None
        self.listener: Callable[[Run], object] | None = None
        settings.observe(self._on_setting, ["memory_guard", "track"])

    def begin(self, info: Any) -> None:
        """A cell within a cell is a part of it, and so is a subshell's beside the main shell's."""
        is_within = self._thread == threading.get_ident() and not info.store_history
        is_beside = self._thread != threading.get_ident() and not is_main_shell()
        if self._source is None or not (is_within or is_beside):
            self._source, self._thread, self.run = info.raw_cell, threading.get_ident(), None
            self._info = info
            self._on_setting()

    def end(self, result: Any, cell: int | None) -> tuple[Run | None, tuple[Peak, ...]]:
        """Nothing unless `result` is that of the cell which is being followed."""
        is_other = result is not None and result.info.raw_cell != self._source
        if self._thread != threading.get_ident() or (is_other and not result.info.store_history):
            return None, ()
        run, self.run, self._source = self.run, None, None
        pause.cancel()
        with suppress(Exception, KeyboardInterrupt):  # It would take the place of the user's error.
            if run is not None and HOST in run.climbs:
                counters.wait_for_releases(since=run.climbs[HOST].first.in_use)
            return run, self.peaks(run, cell)
        return run, ()

    def close(self) -> None:
        self.run = self._source = None
        pause.cancel()
        self._sampler.close()
        self._settings.unobserve(self._on_setting, ["memory_guard", "track"])

    def follow(self) -> Run | None:
        """Take readings for the rest of this thread's cell, if it is known to be running one."""
        if self._source is None or self._thread != threading.get_ident():
            return None
        if self.run is None:
            with suppress(Exception):
                runs_code = inspect.unwrap(self._shell.run_code).__code__
                run = Run(Lines(self._source, runs_code))
                run.read_the_host(None)
                if self._devices_are_quick:
                    run.note_devices(self._of_the_devices(), None)
                self.run = run
                self._sampler.repeat(partial(self._sample, run))
        return self.run

    def peaks(self, run: Run | None, cell: int | None) -> tuple[Peak, ...]:
        """Up to this moment."""
        with suppress(Exception):
            if run is not None:
                self._allocators = run.with_its_answers(self._allocators)
                allocators = self._of_the_devices() if self._devices_are_quick else Allocators()
                now = allocators.counters()
                now |= {HOST: host} if (host := counters.of_the_host()) else {}
                run.note({d: reading for d, reading in now.items() if d not in run.climbs}, None)
                peaks = (climb.peak(now.get(d), cell) for d, climb in run.climbs.copy().items())
                return tuple(
                    self._completed(peak, run, allocators) for peak in peaks if peak.nbytes
                )
        return ()

    def _completed(self, peak: Peak, run: Run, allocators: Allocators) -> Peak:
        line, limit, room = peak.line, peak.limit, None
        if peak.rise >= SLIGHT and line is None and len(statements := run.lines.statements) == 1:
            [line] = statements
        if peak.device == HOST:
            limit = self._limit = gauges.limit() if peak.rise >= SLIGHT else self._limit
        # Only a rise brings it nearer to a limit. A request that failed has shown what is left.
        if peak.rise >= SLIGHT and not self._was_refused():
            device = Device(peak.device, {})
            room = gauges.room_and_cause() if peak.device == HOST else rooms.on(device, allocators)
        return replace(peak, line=line, limit=limit, room=room)

    def _was_refused(self) -> bool:
        result = self._shell.last_execution_result
        error = result.error_in_exec if result and result.info is self._info else None
        return error is not None and shortage.find(error) is not None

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

    def _on_setting(self, change: object = None) -> None:
        guard = self._settings.memory_guard
        is_wanted = self._settings.track or guard is not None or self.listener is not None
        if guard is None:
            self._guard.level = None
        if is_wanted and self.follow() and guard is not None:
            with suppress(Exception):
                limit, used = gauges.limit(), gauges.undroppable_bytes() or 0
                self._guard.set(guard_in_bytes(guard, limit), limit, used)

    def _sample(self, run: Run) -> float | None:
        threads.claim()
        if run is not self.run:
            return None
        with run.lock:
            run.read_the_host(line := run.line())
            is_past_the_guard = self._past_the_guard(run) is not None
        if is_past_the_guard:
            pause.ask(partial(self._in_a_pause, run), _LONGEST_PAUSE)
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
        climbs = run.climbs.copy().items()
        is_rising = any(climb.is_rising and run.age(device) < _SLOW for device, climb in climbs)
        run.wait = _QUICK if is_rising else min(max(run.wait * 1.25, _QUICK), _SLOW)
        return run.wait

    def _sample_the_devices(self, run: Run, line: int | None) -> None:
        before = thread_time()
        run.note_devices(now := self._of_the_devices(), line)
        self._allocators = run.with_its_answers(now)
        run.ask_its_thread(self._allocators)
        # One dear reading, such as the first, does not put the next off.
        last_cost, run.devices_cost = run.devices_cost, thread_time() - before
        has_devices = now.unread or any(now.levels.values())
        share = _SHARE_FOR_DEVICES if has_devices else _SHARE_WITH_NO_DEVICE
        run.devices_due = perf_counter() + min(last_cost, run.devices_cost) / share

    def _past_the_guard(self, run: Run) -> int | None:
        """The bytes that count against the guard, if they are too many for this cell."""
        used = None if self._guard.level is None else gauges.undroppable_bytes()
        is_passed = used is not None and self._guard.is_passed(used)
        return used if is_passed and run.is_on_main and not run.lines.are_all_questions else None

    def _in_a_pause(self, run: Run) -> BaseException | None:
        """Where the cell cannot be stopped, the next reading asks again."""
        threads.claim()
        with run.lock:
            return self._stop_or_look(run)

    def _stop_or_look(self, run: Run) -> BaseException | None:
        if run is not self.run or not run.lines.can_be_stopped(stacks.positions(run.thread)):
            return None
        used = self._past_the_guard(run)
        if used is not None and not self._guard.lets_it_rise(used):
            return self._fire(run, used)
        if (follower := self.follower) is not None:
            follower.in_a_pause()
        return None

    def _fire(self, run: Run, used: int) -> BaseException:
        guard, was_ignored = self._guard, self._guard.was_ignored
        later = guard.in_a_later_cell(used)
        error = MemoryError(peak_words.past_the_guard(used, guard.level or 0, guard.mark, later))
        guard.fire(used)
        run.stopped_at.append(run.line())
        if not was_ignored:
            return error
        stop = MemoryGuardStop(peak_words.GUARD_IGNORED)
        stop.__cause__ = error  # By which the out-of-memory help knows it.
        return stop
