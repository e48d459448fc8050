"""The catalog lists the libraries that we know, and tells which of them are in use."""

import sys
from collections.abc import Callable
from functools import cache
from importlib.metadata import entry_points
from types import ModuleType
from typing import Any

from .._heap import static
from .._model.errors import InputError, log_failure
from .._model.text import quoted
from . import (
    datasets,
    equinox,
    flax,
    handles,
    ipyparallel,
    ipywidgets,
    joblib,
    matplotlib,
    optax,
    pandas,
    scipy,
    stdlib,
    transformers,
    xarray,
)
from .adapter import Adapter, defines
from .arrow import ArrowAdapter
from .container import Container
from .cupy import CupyAdapter
from .dask import DaskAdapter
from .dask.workers import DaskEngines
from .engines import Engines
from .jax import JaxAdapter
from .maps import MapAdapter
from .mxnet import MxnetAdapter
from .numpy import NumpyAdapter
from .numpyro import NumpyroAdapter
from .pillow import PillowAdapter
from .polars import PolarsAdapter
from .sklearn import SklearnAdapter
from .tensorflow import TensorflowAdapter
from .torch import TorchAdapter

ENTRY_POINT_GROUP = "jupyter_arraymem.adapters"

_adapters: dict[str, Adapter] = {
    adapter.name: adapter
    for adapter in (
        *(JaxAdapter(), NumpyAdapter(), TorchAdapter(), CupyAdapter(), MxnetAdapter()),
        *(ArrowAdapter(), PolarsAdapter(), TensorflowAdapter(), SklearnAdapter(), NumpyroAdapter()),
        *(DaskAdapter(), PillowAdapter(), MapAdapter()),
    )
}
_WITH_ONLY_CONTAINERS = (
    *(datasets, equinox, flax, handles, ipyparallel, ipywidgets, joblib),
    *(matplotlib, optax, pandas, scipy, stdlib, transformers, xarray),
)
CLUSTERS: tuple[type[Engines], ...] = ipyparallel.IpyparallelEngines, DaskEngines


def register_adapter(adapter: Adapter) -> None:
    """Add an array library to every report from now on. A name can be taken only once."""
    if not isinstance(adapter, Adapter):
        raise InputError("register_adapter takes an instance of a subclass of am.Adapter.")
    if not all(isinstance(text, str) and text for text in (adapter.name, adapter.module)):
        raise InputError("An adapter needs a `name` and a `module`, both non-empty strings.")
    if adapter.name in _adapters:
        raise InputError(f"The adapter name {quoted(adapter.name)} is taken. Choose another.")
    _adapters[adapter.name] = adapter


@cache
def load_plugins() -> tuple[str, ...]:
    """Register the installed plug-ins, once. Returns a warning for each that failed."""
    warnings = []
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            register_adapter(entry.load()())
        except Exception as error:
            warnings.append(failure(entry.name, error))
    return tuple(warnings)


def failure(name: str, error: Exception) -> str:
    """Logs an adapter's error, and returns the warning for it."""
    log_failure(f"The {name} adapter")
    cause = f"{type(error).__name__}: {error}".splitlines()[0][:200]
    return f"The {name} adapter failed, so its arrays may be missing ({cause})."


def known() -> list[Adapter]:
    """Returns every adapter, whether or not its library is imported."""
    load_plugins()
    return list(_adapters.values())


def containers() -> dict[str, Container]:
    """Returns all that the libraries tell of their containers, by `package.Class`."""
    tables = [library.CONTAINERS for library in _WITH_ONLY_CONTAINERS]
    tables += (adapter.containers for adapter in known())
    return {name: container for table in tables for name, container in table.items()}


def weighers() -> dict[int, Callable[[Any], int]]:
    """Returns how to weigh the compiled objects that hide their size, by their class's address."""
    return pandas.hash_tables()


def string_lookups() -> set[int]:
    """Returns the addresses of the classes that keep an array of strings, to look them up."""
    return pandas.engines()


def in_use(hook: Callable[..., object] | None = None) -> list[Adapter]:
    """Returns those whose library is imported, or only those of them that define `hook`.

    One that is still being imported is left out, since touching it could wait for ever.
    """
    wanted = (adapter for adapter in known() if hook is None or defines(adapter, hook))
    return [adapter for adapter in wanted if _is_imported(adapter) and not _is_halfway(adapter)]


def still_importing() -> list[Adapter]:
    return [adapter for adapter in known() if _is_imported(adapter) and _is_halfway(adapter)]


def _is_imported(adapter: Adapter) -> bool:
    """A lazy module does not count, since reading any attribute of it would import it."""
    module = sys.modules.get(adapter.module)
    return static.is_a(module, ModuleType) and static.type_name(module) != "_LazyModule"


def _is_halfway(adapter: Adapter) -> bool:
    spec = static.module_dict(sys.modules.get(adapter.module)).get("__spec__")
    return getattr(spec, "_initializing", False) is True
