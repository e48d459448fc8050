"""xarray keeps each variable and coordinate in an object of its own, with an array inside."""

from collections.abc import Hashable, Iterator
from typing import Any

from .._heap import static
from .._heap.steps import PublicStep
from . import numpy, pandas
from .container import Table, key_steps, member
from .edits import Rewrite, no_copy, view_copy
from .fields import Field, described, inside, package_of

_PACKAGES = ("xarray", "pandas")


class Labelled(Table):
    """A `Dataset` or a `DataArray` is shown by its variables and coordinates."""

    def public_steps(self, parent: Any) -> Iterator[PublicStep]:
        for step, variable in _variables(parent):
            yield PublicStep(step, variable, is_last=True)
        if (indexes := member(parent, "_indexes")) is not None:
            yield PublicStep(".indexes", indexes, is_last=True)

    def aliases(self, parent: Any) -> Iterator[tuple[str, object]]:
        for name, variable in _named(parent).items():
            if type(name) is str and static.lacks(parent, name):
                yield f".{name}", variable

    def fields(self, value: Any) -> Iterator[Field]:
        for step, variable in _variables(value):
            data = member(variable, "_data")
            yield Field(step, numpy.type_of(data), inside(data, _PACKAGES))

    def outline(self, value: Any) -> Hashable:
        labels = ("_name", "_dims", "_attrs", "_encoding")
        variables = [variable for _, variable in _variables(value)]
        own = [member(each, name) for each in (value, *variables) for name in labels]
        own = [None if type(each) is dict and not each else each for each in own]  # Made lazily.
        # An index may have a range or a time zone, which no array shows.
        wrapped = inside([member(each, "_data") for each in variables], ["xarray"])
        indexes = [each for each in wrapped if package_of(each) == "pandas"]
        return id(type(value)), described(own), tuple(map(pandas.outline_of, indexes))

    def rewrites(self, value: Any) -> Iterator[Rewrite]:
        every = [member(variable, "_data") for _, variable in _variables(value)]
        arrays = [each for each in every if numpy.is_plain(each)]
        if not any(map(numpy.is_small_view, arrays)):
            return
        indexes = [each for each in every if "Pandas" in static.type_name(each)]
        is_known = len(arrays + indexes) == len(every) and package_of(value) == "xarray"
        if not is_known or any(array.dtype.hasobject for array in arrays):
            yield no_copy("its copy would load or copy more than plain arrays")
            return
        labels: list[Any] = list(filter(numpy.is_plain, inside(indexes, _PACKAGES)))
        views = [a for a in labels if numpy.is_small_view(a) and not a.dtype.hasobject]
        copied = {id(array): array for array in arrays + views}
        # A copy has a new index, but takes its coordinate from the old one.
        suffix = ".copy(deep=True)" + (".copy(deep=False)" if views else "")
        copy = view_copy(suffix, list(map(numpy.window, copied.values())))
        yield copy._replace(keeps=[array for array in labels if id(array) not in copied])


def _named(labelled: Any) -> dict[Any, Any]:
    found = member(labelled, "_variables") or member(labelled, "_coords")
    return dict(found) if type(found) is dict else {}


def _variables(labelled: Any) -> Iterator[tuple[str, Any]]:
    if (own := member(labelled, "_variable")) is not None:
        yield ".data", own
    named = _named(labelled)
    yield from zip(key_steps(named), named.values(), strict=True)


CONTAINERS = dict.fromkeys(("xarray.Dataset", "xarray.DataArray"), Labelled())
