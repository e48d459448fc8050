"""Libraries' objects that hold arrays. Their classes are known by package and name."""

from ..._heap import static
from . import holders, pandas, pytrees, torch, transformers
from .base import Container

PLAIN = Container()

_BY_PACKAGE: dict[str, dict[str, Container]] = {
    "torch": {
        "Module": torch.Module(),
        **dict.fromkeys(("ModuleList", "Sequential"), torch.Sequence()),
        **dict.fromkeys(("ModuleDict", "ParameterDict"), torch.Mapping()),
        "ParameterList": torch.ParameterList(),
        "Optimizer": torch.Optimizer(),
    },
    "flax": {
        "FrozenDict": pytrees.Wrapper("_dict"),
        "State": pytrees.Wrapper("_mapping"),
        "List": pytrees.List(),
        "Dict": pytrees.Dict(),
        "Variable": pytrees.Variable(),
        "PyTreeNode": pytrees.Struct(),
    },
    "transformers": {"ModelOutput": transformers.ModelOutput()},
    "equinox": {"Module": pytrees.EquinoxModule()},
    "pandas": {"DataFrame": pandas.DataFrame(), "Series": pandas.Series()},
    "matplotlib": {"Figure": holders.Figure()},
    "ipywidgets": {"Widget": holders.Widget()},
    "functools": {"_lru_cache_wrapper": holders.LruCache()},
    "logging": {"Logger": holders.Logger(), "LogRecord": holders.LogRecord()},
}
_OTHERS_OF_A_PACKAGE: dict[str, Container] = {
    "optax": pytrees.OptaxState(),
    "pandas": pandas.Inner(),
}


def container_of(cls: type) -> Container:
    packages = []
    for base in static.bases(cls):
        packages.append(static.module_name(base).partition(".")[0])
        if known := _BY_PACKAGE.get(packages[-1], {}).get(static.qualified_name(base)):
            return known
    return next(filter(None, map(_OTHERS_OF_A_PACKAGE.get, packages)), PLAIN)
