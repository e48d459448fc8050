"""A recording follows the allocations of some running code, and tells what made its peak."""

from contextlib import ExitStack
from time import thread_time

from .._explain.breakdown import NameFile, breakdown
from .._libraries import catalog, failed_request, out_of_memory, threads
from .._libraries.adapter import Adapter, method_of
from .._libraries.internal_parts import ANY_ACCELERATOR, Compiler
from .._libraries.profiling import Profiler
from .._model.block import HOST, Counters, is_on_host
from .._model.breakdown import AtPeak, CellPeak, LiveAllocation, Origin
from .._model.errors import InputError, logged
from .._model.outcomes import Note
from .._model.sizes import LARGE, NOTABLE
from .._model.tally import Tally
from .._process import gauges
from .._scan import counters
from .._tracking.readings import HighWaterMark
from .._tracking.sampler import Sampler
from .._views.notes import sentence

_SOONEST, _SHARE_OF_THE_TIME = 0.01, 0.005


class Recording:
    """This is one `peak`. It is started and ended on the thread that runs the code."""

    _running: "Recording | None" = None

    def __init__(self, name_file: NameFile) -> None:
        self._name_file, self._tally, self._hooks = name_file, Tally(), ExitStack()
        self._marks: dict[str, HighWaterMark] = {}
        self._allocators = counters.Allocators()
        self._followed: list[Adapter] = []

    def start(self) -> None:
        if Recording._running is not None:
            raise InputError("A peak is being recorded already. Record one at a time.")
        Recording._running = self
        self._hooks.callback(setattr, Recording, "_running", None)
        for adapter in catalog.in_use(Profiler.recording):
            with logged(f"Following {adapter.name}"):
                self._hooks.enter_context(method_of(adapter, Profiler.recording)(self._tally))
                self._followed.append(adapter)
        self._read(is_first=True)
        sampler = Sampler()
        self._hooks.callback(sampler.close)
        sampler.repeat(self._sample)

    def stop(self) -> None:
        self._hooks.close()

    def outcome(self, error: BaseException | None) -> CellPeak:
        self._read()
        rises = {device: mark.peak(None, None).rise for device, mark in self._marks.items()}
        highs = self._tally.highs()
        unnamed = {device: _unnamed(device, rise, highs) for device, rise in rises.items()}
        totals = {device: highs.get(device, 0) + unnamed.get(device, 0) for device in highs | rises}
        device = max(totals, key=lambda d: _rank(d, totals[d]), default=HOST)
        peak = self._tally.peak(device)._replace(nbytes=totals.get(device, 0))
        info = out_of_memory.find(error) if error is not None else None
        if error is not None and info and info.asked:
            peak = self._at_the_refusal(error, info, device)
        missed = [a.module for a in catalog.in_use(Profiler.recording) if a not in self._followed]
        return CellPeak(
            breakdown(peak, self._name_file),
            rises.get(peak.device),
            info.asked if info else None,
            tuple((d, n) for d, n in totals.items() if d != peak.device and n >= NOTABLE),
            (sentence(Note("not followed", names=missed)),) if missed else (),
        )

    def _at_the_refusal(
        self, error: BaseException, info: out_of_memory.OutOfMemoryInfo, fullest: str
    ) -> AtPeak:
        """Returns what was alive then, with the request. A program's run may be noted already."""
        asked, tally = info.asked or 0, self._tally
        if tally.refusal is not None and tally.refusal.nbytes >= asked * 0.99:
            return tally.refusal
        is_numbered = info.kind != ANY_ACCELERATOR and info.number is not None
        device = f"{info.kind}:{info.number}" if is_numbered else fullest
        device = HOST if info.kind == "cpu" and not is_on_host(device) else device
        where = failed_request.read(error, info)
        request = AtPeak(
            device, asked, [LiveAllocation(asked, where.shape, where.dtype, Origin(where.stack))]
        )
        for adapter in catalog.in_use(Compiler.refused_program):
            find = method_of(adapter, Compiler.refused_program)
            if adapter.name == info.library and (program := find(asked, where.stack, ())):
                if tally.highs().get(program.peak.device, 0) >= program.peak.nbytes:
                    return tally.peak(program.peak.device)
                request = program.peak
        tally.refuse(request)
        return tally.refusal or request

    def _sample(self) -> float:
        start = thread_time()
        threads.claim()
        self._read()
        return max(_SOONEST, (thread_time() - start) / _SHARE_OF_THE_TIME)

    def _read(self, *, is_first: bool = False) -> None:
        self._allocators = counters.of_the_devices(self._allocators)
        # The pages of a mapped file, such as a checkpoint's, come in as they are read.
        host = None if (used := gauges.undroppable_bytes()) is None else Counters(used, None, {})
        for device, reading in (
            self._allocators.counters() | ({HOST: host} if host else {})
        ).items():
            first = reading if is_first else reading._replace(in_use=0, peaks={})
            self._marks.setdefault(device, HighWaterMark(device, first)).note(reading, None)


def _unnamed(device: str, rise: int, highs: dict[str, int]) -> int:
    """Resident memory also moves with imports and with malloc, so a small excess says nothing."""
    if device != HOST:
        return max(rise - highs.get(device, 0), 0)
    named = sum(nbytes for name, nbytes in highs.items() if is_on_host(name))
    return rise - named if rise - named > max(LARGE, named // 10) else 0


def _rank(device: str, nbytes: int) -> tuple[bool, int]:
    """An accelerator is what runs short, although compiling for it may take more of the host."""
    return nbytes >= NOTABLE and not is_on_host(device), nbytes
