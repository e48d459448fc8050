"""This module foresees a call's peak, the largest length that fits, and what changes save."""

import ast
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from math import lcm, prod
from traceback import walk_stack
from types import ModuleType
from typing import Any, NoReturn

from .._explain.breakdown import NameFile, breakdown, located
from .._heap import static
from .._hosts.ipython import is_ipythons_name
from .._libraries import catalog
from .._libraries.adapter import Adapter, method_of
from .._libraries.expression import Expression, free_names
from .._libraries.profiling import (
    Forecaster,
    Profiler,
    Resizing,
    Trial,
    Unforeseeable,
    users_stack_of,
)
from .._model.block import is_on_host
from .._model.breakdown import Change, Fit, PeakPart, Stack
from .._model.errors import InputError, log_failure
from .._model.outcomes import Note, said
from .._model.records import Device
from .._model.text import printable, quoted, shortened
from .._process import gauges
from .._process.reserve import reserve
from .._scan import counters
from .._views.breakdown import place_of
from .._views.notes import sentence
from .rollback import Reach, Rollback
from .search import Search

_MOST_TRACES = 6
"""Beyond so many, no change is traced."""
_LEAST_SAVING = 0.02
_AXIS = re.compile(r"([^\W\d]\w*)(?::(-?[0-9]{1,3}))?")


class Forecast:
    """This is one `fit`. Each trace of the call is rolled back before the next."""

    def __init__(self, call: Expression, vary: Sequence[str], name_file: NameFile) -> None:
        self._call, self._name_file, self._traces = call, name_file, 0
        self._callers = {(f.f_code.co_filename, line) for f, line in walk_stack(sys._getframe(1))}
        self._varied = dict(map(_name_and_axis, vary))
        if len(self._varied) < len(set(vary)):
            raise InputError("--vary takes one axis of each variable.")
        reach = Reach(map(call.value_of, [*call.names, *self._varied]))
        self._adapter, self._forecaster = _forecaster_for(call, reach)
        self._rollback = Rollback(reach, call.scopes, self._varied)

    def outcome(self, limit: int | None) -> Fit:
        resizing, step, varied_bytes = self._resizing()
        first = self._trial(Resizing())
        notes = list(first.notes)
        notes += [Note("guessed", subject=self._place([each])) for each in first.guesses[:1]]
        if limit is not None and is_on_host(first.peak.device):
            notes.append(Note("other backend"))
        # The batch that there is now may stay alive, as it does when a slice of it is taken.
        taken = varied_bytes if limit is None else 0
        limit = self._what_it_could_have(first) if limit is None else limit
        inside = [
            each._replace(origin=each.origin._replace(stack=self._inside(each.origin.stack)))
            for each in first.peak.allocations
        ]
        peak = breakdown(first.peak._replace(allocations=inside), self._name_file)
        fit = Fit(self._call.text, peak, first.needs, limit, first.devices)
        if self._varied:
            if limit is None:
                raise InputError("This device's memory is not known. Give it, as in --limit 16GiB.")
            search = Search(resizing.length, first.needs, max(limit - taken, 1), step)
            notes += self._search(search, resizing)
            largest = max(search.largest, resizing.length * (first.needs <= limit))
            fit = replace(fit, varied=tuple(self._varied), length=resizing.length, largest=largest)
            fit = replace(fit, largest_needs=search.needs.get(largest))
        changes = sorted(self._changes(first), key=lambda change: -change.saves)
        words = tuple(map(sentence, notes))
        return replace(fit, changes=tuple(changes), traces=self._traces, notes=words)

    def _resizing(self) -> tuple[Resizing, int, int]:
        """Returns what varies, the number that its length is a multiple of, and its bytes.

        In each variable, the arrays vary whose axis is as long as that of its largest.
        """
        axes, lengths, sizes, step = {}, {}, {}, 1
        for name, axis in self._varied.items():
            value = self._call.value_of(name)
            if not (arrays := self._forecaster.arrays_in(value, Reach([value]).objects)):
                library = self._adapter.module
                raise InputError(f"{quoted(name)} holds no array of {library}, so it cannot vary.")
            shape = tuple(max(arrays, key=lambda each: prod(each.shape)).shape)
            if not -len(shape) <= axis < len(shape):
                raise InputError(f"{quoted(name)} has no axis {axis}: its shape is {list(shape)}.")
            lengths[name] = shape[axis]
            for array in arrays:
                if -(rank := len(array.shape)) <= axis < rank and array.shape[axis] == shape[axis]:
                    axes[id(array)] = axis % rank
                    sizes[id(array)] = prod(array.shape) * array.dtype.itemsize
                    step = lcm(step, self._forecaster.shards(array, axis) if shape[axis] else 1)
        if len(set(lengths.values())) > 1 or 0 in lengths.values():
            each = ", ".join(f"{printable(name)} {length:,}" for name, length in lengths.items())
            raise InputError(f"The axes that vary must have one length, above 0, and have: {each}.")
        resizing = Resizing(list(lengths), axes, max(lengths.values(), default=0))
        return resizing, step, sum(sizes.values()) // step

    def _trial(self, resizing: Resizing) -> Trial:
        self._traces += 1
        try:
            with self._rollback.afterwards():
                trial = self._forecaster.trial(resizing)
            self._traces += trial.traces - 1
            return trial
        except Unforeseeable as error:
            text = sentence(error.reason._replace(subject=self._place(error.stack)))
        except InputError:
            raise
        except Exception as error:
            log_failure("A trace")
            first_line = shortened(str(error).strip().partition("\n")[0].rstrip("."), 200)
            cause = said(printable(f"{static.type_name(error)}: {first_line}"))
            note = Note("writes an array") if "read-only" in first_line else Note("raised")
            text = sentence(note._replace(subject=self._place(users_stack_of(error)), cause=cause))
        raise InputError(text)  # Outside the handlers, so that it keeps no frame of the call.

    def _search(self, search: Search, resizing: Resizing) -> Iterator[Note]:
        errors: dict[int, str] = {}

        def needs(length: int) -> int | None:
            try:
                return self._trial(resizing._replace(length=length)).needs
            except InputError as error:
                errors[length] = str(error)
                if len(search.needs) == 1 and len(errors) == _MOST_TRACES:
                    _cannot_vary(length, errors[length])
                return None

        search.run(needs)
        if errors and len(search.needs) == 1:
            _cannot_vary(*next(iter(errors.items())))
        if not search.grows:
            raise InputError("The call needs as much at any length. Vary an array that it reads.")
        if (length := search.too_long) in search.failed:
            yield Note("stops at", subject=f"{length:,}", cause=said(errors[length]))
        if not search.is_settled:
            yield Note("not settled")

    def _changes(self, first: Trial) -> Iterator[Change]:
        for code, costs, measure, traces, overwrites in list(self._forecaster.candidates()):
            if traces and self._traces >= _MOST_TRACES:
                continue
            self._traces += traces
            try:
                with self._rollback.afterwards():
                    saves = first.needs - measure()
            except (Exception, Unforeseeable):  # The call does not allow this change.
                log_failure("Measuring a change")
                continue
            if saves >= _LEAST_SAVING * first.needs:
                if others := self._sharers(overwrites, costs.names):
                    costs = Note("donation of shared", names=others, cause=costs)
                yield Change(code, saves, sentence(costs))

    def _sharers(self, arrays: Collection[int], named: Collection[str]) -> list[str]:
        """Returns the other variables that hold an array at one of those addresses."""
        variables = self._call.scopes[-1].copy() if arrays else {}
        given = {name for text in named for name in free_names(ast.parse(text))}
        return [
            name
            for name, value in variables.items()
            if not is_ipythons_name(str(name))
            and name not in given
            and any(id(each) in arrays for each in Reach([value], follows_globals=False).objects)
        ]

    def _what_it_could_have(self, trial: Trial) -> int | None:
        """What it reads is in use already, and so is not among what is free."""
        if is_on_host(device := trial.peak.device):  # All CPU devices share the host's memory.
            room, sharers = gauges.room_and_cause(reserve.lent), trial.devices
        else:
            now = counters.of_the_devices(counters.Allocators())
            room, sharers = counters.room_on(Device(device, {}), now, self._adapter.name), 1
        return room.nbytes // sharers + min(trial.reads, room.in_use) if room else None

    def _inside(self, stack: Stack) -> Stack:
        """The line that asked for `fit` is no part of the call."""
        return [place for place in stack if place not in self._callers]

    def _place(self, stack: Stack) -> str:
        part = located(PeakPart(0), stack := self._inside(stack), self._name_file)
        source = f" ({printable(shortened(part.source, 80))})" if part.source else ""
        return f"{place_of(part)}{source}" if stack else "The call"


def _cannot_vary(length: int, error: str) -> NoReturn:
    cause = said(error)
    raise InputError(sentence(Note("cannot vary", subject=f"{length:,}", cause=cause))) from None


def _name_and_axis(word: str) -> tuple[str, int]:
    if not isinstance(word, str) or (match := _AXIS.fullmatch(word.strip())) is None:
        raise InputError(f"--vary takes a variable, as in x or x:1, not {quoted(str(word))}.")
    return match[1], int(match[2] or 0)


def _forecaster_for(call: Expression, reach: Reach) -> tuple[Adapter, Forecaster]:
    """Picks the library that most of what the call can reach belongs to."""
    packages = Counter(map(_package_of, reach.objects))

    def share(adapter: Adapter) -> int:
        return sum(n for package, n in packages.items() if package.startswith(adapter.module))

    adapter = max(catalog.in_use(Profiler.forecaster), key=share, default=None)
    if (
        adapter
        and share(adapter)
        and (found := method_of(adapter, Profiler.forecaster)(call, reach.objects))
    ):
        return adapter, found
    raise InputError(sentence(Note("no computation")))


def _package_of(value: Any) -> str:
    if static.is_a(value, ModuleType):
        return str(static.module_dict(value).get("__name__"))
    return static.module_name(type(value))
