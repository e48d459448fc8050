"""This module looks up what the user typed (a root, a path or an id), and what that contains."""

import difflib
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from types import ModuleType
from typing import Any, NamedTuple

from .._analysis.retainer_sets import root_number, serial_of
from .._heap import static, steps
from .._heap.capture import are_leaves
from .._heap.paths import Effort
from .._hosts.host import TRACEBACK, Source, variable
from .._model.block import Block
from .._model.blocks import Blocks
from .._model.errors import InputError
from .._model.parts import BORROWED, OWN, PADDING, SHARED_GRAPH, UNSHOWN
from .._model.path import GRAPH, NO_KEY, UNSPELLED, RetainerPaths, Step, parse_path
from .._model.records import ExplainedProgram, MappedFile
from .._model.sizes import NOTABLE
from .._model.text import name_list, printable, quoted, shortened
from .._scan.analysis import Analysis, HeapAnalysis
from .._scan.views import BlocksByAddress
from .graphs import weights_in_graphs, with_shared_graphs
from .programs import with_peaks

BUFFER_ID = re.compile(r"b\d+")
TO_GRAPHS = Effort(last_step=GRAPH)
_STEPS_IN_A_SLOT = 8
_MOST_TO_COMPARE = 2000
_MOST_TO_SEARCH = 20
_Origin = tuple[int | Source | None, Any, list[Step]]
"""The root or variable that a path starts at, if any; the object there; and the steps left."""


class UnknownTargetError(InputError):
    """The target is well formed, but names nothing that is alive."""


@dataclass(frozen=True)
class Target:
    """A target is what the user has asked about, as it was found in one scan."""

    text: str
    blocks: Blocks
    roots: Sequence[int] = ()
    """Set if it names a root. Otherwise it stands for its blocks."""
    nodes: Sequence[int] = ()
    """Of the objects that it names. An id names none."""
    reserved: str | None = None
    """The name, if it is one of Python's or the host's own in the namespace."""
    values: Sequence[object] = ()
    """The object that a path leads to. A module comes with its namespace."""
    wrapper: str | None = None
    """Set if code makes a new value for the path's last step: the path without that step."""
    origin: int | None = None
    """The root that it starts at."""
    through: Sequence[int] = ()
    """The nodes of the objects that a path names on its way."""
    variable: Source | None = None
    """Set if it names a variable that is no root, since it holds a number or the like."""
    whole: "Target | None" = None
    """Set if it names a part that is no object, such as a shared graph: what that is part of."""
    column: "tuple[Target, str] | None" = None
    """Set if it names a table's column: that table, and the column's step."""


def resolve(scan: Analysis, text: str) -> Target:
    if not isinstance(text, str):
        raise InputError(
            f"A target is text, such as 'params' or 'Out[3]', not {static.type_name(text)}."
        )
    text = text.strip()
    if text in scan.roots_named or text == TRACEBACK:
        return _root(scan, text, scan.roots_named.get(text, []))
    if BUFFER_ID.fullmatch(text) and (blocks := scan.blocks_of(text)):
        return Target(text, Blocks(blocks))
    path = parse_path(text)
    for length, step in enumerate(path):
        if step.text in (UNSHOWN, PADDING):  # It goes with what it is in.
            return resolve(scan, "".join(each.text for each in path[:length]))
        if step.text in (OWN, BORROWED, SHARED_GRAPH):
            whole = resolve(scan, "".join(each.text for each in path[:length]))
            return _part_of(scan, whole, "".join(each.text for each in path[length:]))
    root, start, rest = _origin(scan, path)
    if isinstance(root, Source):
        if not rest:
            return Target(text, Blocks([]), values=[start], variable=root)
        root = None
    if root is not None and not rest:
        return _root(scan, text, [root])
    passed, taken = [start], 0
    if start is not static.MISSING:
        passed, taken = steps.follow(start, rest, scan.libraries.typed_steps)
    column = None
    if rest and taken >= len(rest) - 1:
        column = _column(scan, text, path, passed[-2 if taken == len(rest) else -1])
    if start is not static.MISSING and taken == len(rest):
        value = passed[-1]
        parts = [value, static.module_dict(value)] if static.is_a(value, ModuleType) else [value]
        nodes, through = scan.heap.find(map(id, parts)), scan.heap.nodes_of(passed[:-1])
        is_made = rest and not scan.libraries.container_of(type(passed[-2])).gives_its_own_objects
        wrapper = "".join(step.text for step in path[:-1]) if is_made else None
        blocks_below, reserved = scan.blocks_below(nodes), _reserved_name(scan, path)
        found = Target(text, blocks_below, (), nodes, reserved, parts, wrapper, root, through)
        return replace(found, column=column.column) if column else found
    if column:
        return column
    if "<" in text:  # As shown, it may be shortened, or start at no name.
        for buffer in scan.snapshot().buffers:
            if text in buffer.paths:
                return Target(text, Blocks(scan.blocks_of(buffer.id)))
    if start is static.MISSING or ("<" in text and not scan.complete):
        raise _unknown(scan, text)
    raise _dead_end(scan, text, path, len(path) - len(rest) + taken, passed[-1])


def the_subject(scan: Analysis) -> Target:
    """Returns the target for the object that the scan was handed."""
    return Target("it", scan.blocks_below(scan.heap.subject), (), scan.heap.subject)


def ways_in(scan: Analysis, target: Target) -> list[RetainerPaths]:
    target = target.whole or target
    routes, formatter = scan.verdicts.routes, scan.formatter
    if target.roots:
        held_by = scan.verdicts.held_by
        wanted = {root: [b for b in target.blocks if root in held_by[b]] for root in target.roots}
        return list(formatter.ways(wanted, TO_GRAPHS).values())
    if scan.heap.is_empty or not target.values:
        return []
    nodes, boundary = list(target.nodes), scan.heap.boundary_around(target.nodes)
    found = routes.below(nodes, boundary, list(target.blocks), formatter.weights)
    return [
        formatter.shown(formatter.from_objects(target.text, list(target.values), found, TO_GRAPHS))
    ]


def _column(scan: Analysis, text: str, path: list[Step], table: object) -> Target | None:
    """Finds the column that a path's last step names. It stands for the buffers that it shows."""
    *way, last = (step.text for step in path)
    names = (last, f"[{last[1:]!r}]", f"[({last[1:-1]})]")
    fields = {field.step: field for field in reversed(scan.libraries.fields(table))}
    field = next(filter(None, map(fields.get, names)), None)
    if not (field and isinstance(scan, HeapAnalysis) and scan.views):
        return None
    whole = resolve(scan, "".join(way))
    blocks = BlocksByAddress(whole.blocks)
    shown = {blocks.at(extent.address) for extent, _ in scan.views.shown_by(field)}
    own = Blocks([block for block in whole.blocks if block in shown])
    return Target(text, own, origin=whole.origin, whole=whole, column=(whole, field.step))


def _part_of(scan: Analysis, whole: Target, way: str) -> Target:
    """Finds the blocks that the tree of `whole` has under a part that is no object."""
    every_way, blocks = ways_in(scan, whole), set[Block]()
    borrowed = weights_in_graphs(scan, every_way)
    for paths, ends in (with_shared_graphs(scan, each) for each in every_way):
        for block, end in scan.deadline.each(ends.items()):
            below = "".join(path.steps[1:]) if (path := paths.path(end)) else UNSPELLED
            if (BORROWED if block in borrowed else below or OWN).startswith(way):
                blocks.add(block)
    if not blocks:
        raise UnknownTargetError(
            f"{quoted(whole.text)} has no part {printable(shortened(way, 80))}. "
            f"For its parts: %live_arrays tree {printable(shortened(whole.text, 200))}"
        )
    own = Blocks([block for block in whole.blocks if block in blocks])
    return Target(whole.text + way, own, origin=whole.origin, whole=whole)


def _root(scan: Analysis, text: str, roots: list[int]) -> Target:
    held = scan.blocks_held(lambda held_by: any(root in held_by for root in roots))
    starts = scan.heap.holdings.starts
    nodes = [node for root in roots for node in starts.get(root, ())]
    return Target(text, held, roots, nodes, origin=next(iter(roots), None))


def _origin(scan: Analysis, path: list[Step]) -> _Origin:
    host = scan.host
    slots = {s.path: (n, source, s) for n, source in enumerate(host.sources) for s in source.slots}
    for length in range(min(len(path), _STEPS_IN_A_SLOT), 0, -1):
        head, rest = "".join(step.text for step in path[:length]), path[length:]
        if head in slots:
            number, source, slot = slots[head]
            return root_number(source.holder, number), slot.value(), rest
        if head in host.machinery:
            return None, host.machinery[head], rest
    name, rest = path[0].text, path[1:]
    if name == TRACEBACK and rest and rest[0].text.startswith(".<"):
        errors = [s.value() for e in host.sources if e.holder == "traceback" for s in e.slots]
        return None, steps.VirtualParent(steps.locals_of_errors(errors)), rest
    if name == "globals()" and rest and rest[0].key is not NO_KEY:
        return _variable(scan, rest[0].key, rest[1:])
    if name in host.namespace:
        return _variable(scan, name, rest)
    for root in sorted(scan.running, reverse=True):  # As the function itself calls it.
        if (slot := host.sources[serial_of(root)].slots[-1]).key == name:
            return root, slot.value(), rest
    return None, sys.modules.get(name, static.MISSING) if rest else static.MISSING, rest


def _reserved_name(scan: Analysis, path: list[Step]) -> str | None:
    *first, last = path
    name = last.key if first == [Step("globals()")] else None if first else last.text
    return name if type(name) is str and name in scan.host.reserved else None


def _variable(scan: Analysis, key: object, rest: list[Step]) -> _Origin:
    namespace = scan.host.namespace
    if key not in namespace or key in scan.host.reserved:
        return None, namespace.get(key, static.MISSING), rest
    source = variable(namespace, key)
    return next(iter(scan.roots_named.get(source.name, ())), source), namespace[key], rest


def _dead_end(
    scan: Analysis, text: str, path: list[Step], failed: int, parent: object
) -> InputError:
    way, step = "".join(step.text for step in path[:failed]), path[failed].text
    edges = islice(steps.steps_out_of(parent, scan.libraries.typed_steps), _MOST_TO_COMPARE)
    known = list(dict.fromkeys(out for out, child in edges if _is_worth_naming(out, step, child)))
    close = difflib.get_close_matches(step[:100], known, 3) or known[:5]
    close = [*islice(_further_down(scan, parent, step), 1), *close]
    is_computed = static.class_attribute(type(parent), step[1:]) is not static.MISSING
    cause = "is computed by code, which is never run" if is_computed else "is not stored there"
    nearest = f" The nearest steps are {name_list(close)}." if close else ""
    return UnknownTargetError(
        f"The path {quoted(text)} leads nowhere: its step {printable(shortened(step, 80))} "
        f"{cause}.{nearest} "
        f"For the parts before it: %live_arrays tree {printable(shortened(way, 200))}"
    )


def _further_down(scan: Analysis, parent: object, wanted: str) -> Iterator[str]:
    """Yields the ways to a step a little further in, which a wrapper's `__getattr__` finds."""
    ways = [("", parent)]
    for way, value in islice(ways, _MOST_TO_SEARCH):
        for step, child, _ in scan.libraries.public_steps(value):
            ways.append((way + step, child))
            if step == wanted:
                yield way + step


def _is_worth_naming(step: str, typed: str, child: object) -> bool:
    if step.startswith(("._", "[-")) or (step.startswith(".<") and " " not in step):
        return step[:2] == typed[:2]
    return bool(step) and (step[0] == "[" or not any(are_leaves([child])))


def _unknown(scan: Analysis, text: str) -> InputError:
    if not scan.complete and (BUFFER_ID.fullmatch(text) or "<" in text):
        return InputError(
            f"There was not the time to find {quoted(text)}. Raise %config ArrayMem.time_limit."
        )
    names = [root.name for root in scan.outline.roots]
    close = difflib.get_close_matches(text[:100], names[:1000], 3) or names[:5]
    choices = ", ".join(printable(shortened(name, 40)) for name in close)
    what = "No live buffer has the id" if BUFFER_ID.fullmatch(text) else "There is no root named"
    cause = f"{what} {quoted(text)}."
    if not choices and not scan.complete:
        return UnknownTargetError(cause)
    hint = f"Roots include {choices}" if choices else "No root holds a buffer"
    return UnknownTargetError(f"{cause} {hint}; %live_arrays lists them all.")


class TargetContents(NamedTuple):
    """These are the Python objects, programs and cached constants that a target keeps alive."""

    python: int | None
    programs: tuple[ExplainedProgram, ...]
    unmeasured: tuple[str, ...]
    constants: set[Block]
    """The buffers that libraries' caches keep until the target dies."""
    is_held_outside: bool = False
    mapped: tuple[MappedFile, ...] = ()

    @property
    def is_much(self) -> bool:
        is_large = (self.python or 0) >= NOTABLE
        return bool(is_large or self.programs or self.unmeasured or self.constants)

    @property
    def is_worth_freeing(self) -> bool:
        return self.is_much and not self.is_held_outside


def contents_of(scan: Analysis, target: Target) -> TargetContents:
    if not (isinstance(scan, HeapAnalysis) and scan.python and target.nodes):
        return TargetContents(None, (), (), set())
    graph = scan.heap.holdings.graph
    parents = graph.unsearched(scan.heap.boundary_around(target.nodes))
    reached = graph.search(target.nodes, parents)
    # What a library holds too is most often the library's own, such as a logger.
    is_the_notebooks = any(map(scan.python.objects.has, target.nodes))
    own = filter(scan.python.objects.has, reached) if is_the_notebooks else reached
    are_weighed = is_the_notebooks or scan.python.total is not None
    most = scan.python.compiled_functions(lambda node: parents[node] > 0)
    # Other functions, a library's too, may have the same name.
    programs = [
        replace(p, count=min(p.count, most[p.name]))
        for p in scan.outline.programs or ()
        if most[p.name]
    ]
    return TargetContents(
        sum(map(graph.sizes.__getitem__, own)) if are_weighed else None,
        with_peaks(scan, programs, lambda node: parents[node] > 0),
        scan.python.kinds_among(lambda node: parents[node] > 0),
        scan.simulator.released_with(target.roots, target.nodes) if most else set(),
        is_held_outside=not is_the_notebooks,
        mapped=scan.python.files.among(lambda node: parents[node] > 0),
    )
