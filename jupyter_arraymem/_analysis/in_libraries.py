"""Finds the module that holds a block, and the path from it."""

import re
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from .._heap import static, steps
from .._heap.search import Search
from .._heap.walls import Walls, is_installed, loaded_modules, module_dict
from .._model.errors import printable
from .blocks import Block
from .labels import OUTSIDE
from .locate import locate
from .trace import Trace

_END_OF_START = "\0"
_FIRST_ATTRIBUTE = re.compile(r"\.\w+|")
_PACKAGE = __name__.partition(".")[0]


def label(trace: Trace, doubtful: set[Block]) -> set[int]:
    """Label what a library reaches. If a block is left over, returns the ids of all they reach."""
    if not doubtful:
        return set()
    # The user's own modules, and those that held a buffer before, are searched by themselves first.
    modules = loaded_modules()
    likely = {name: m for name, m in modules.items() if _is_likely(trace, name, m)}
    inside = [id(part) for module in likely.values() for part in (module, module_dict(module))]
    nearby = Search(trace.graph, list(likely.values()), Walls(trace.world.walls(), doors=inside))
    left = _label_found(trace, nearby, likely, doubtful)
    if not left:
        return set()
    search = everywhere(trace)
    _label_found(trace, search, {**modules, **trace.world.machinery}, left)
    return search.seen


def everywhere(trace: Trace) -> Search:
    """A search from every module that skips the notebook's own slots."""
    starts = [*trace.world.machinery.values(), *loaded_modules().values()]
    return Search(trace.graph, starts, None, trace.world.cuts())


def _is_likely(trace: Trace, name: str, module: object) -> bool:
    if name in trace.ledger.holding_modules:
        return True
    attributes = module_dict(module)
    if type(file := attributes.get("__file__")) is str:
        return not is_installed(file) and not name.startswith(_PACKAGE)
    return attributes.get("__spec__") is None and "." not in name  # Made by hand.


def _label_found(
    trace: Trace, search: Search, starts: Mapping[str, object], blocks: set[Block]
) -> set[Block]:
    """Returns the blocks that the search did not come to."""
    places = locate(trace, search, blocks)
    names = {id(start): name for name, start in reversed(list(starts.items()))}
    paths = search.spell(places.values(), lambda start: names.get(id(start), "") + _END_OF_START)
    # The user's alias evaluates in the notebook, where the full name may not.
    items = list(dict.items(trace.world.namespace))
    aliases = {names[id(v)]: k for k, v in items if id(v) in names and _is_alias(k, v)}
    for block, place in places.items():
        start, _, rest = paths.get(place, "").partition(_END_OF_START)
        trace.ledger.holding_modules.add(start)
        start = aliases.get(start) or printable(start) or "<library>"
        name = start + _FIRST_ATTRIBUTE.findall(rest)[0]
        bit = trace.labels.by_name.get(name) or trace.labels.add(name, "library")
        trace.blocks[block] = trace.blocks[block] & ~OUTSIDE | bit
        trace.library_paths[block] = start + rest
    for claim in trace.ledger.met.current.values():
        claim.familiar &= claim.blocks[0] not in places
    return blocks - places.keys()


def _is_alias(key: Any, value: object) -> bool:
    return steps.is_name(key) and not key.startswith("_") and static.is_a(value, ModuleType)
