"""This module lists what a remedy loses, under every name from which the graph shows it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice, product

from ..._analysis.routes import RouteTree
from ..._model.outcomes import IT, Note, said
from ..._model.text import short_path
from .expressions import AccessExpressions
from .places import Places

Edge = tuple[int, int]
Entries = dict[Edge, list[str]]
Route = tuple[int, ...]
"""The nodes on one way, from a variable's own."""

_FEW = 3
"""A variable with more ways to what is lost gets a phrase for them all."""
_MOST_TRIES = 200
_MOST_SLOTS = 24


class Losses:
    """These are one remedy's losses. No variable that sees one is ever left out."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self.entries: Entries = {}
        """The references that go, each with its steps."""
        self.emptied: list[int] = []
        self.traits: dict[str, list[int]] = defaultdict(list)
        """A library's words for each other loss, with the nodes that it changes."""
        self.others: list[Note] = []

    def notes(self, deleted: Collection[int]) -> list[Note]:
        """Returns a note for each kind of loss. `deleted` are the variables that go."""
        variables = [root for root in self._places.variables if root not in deleted]
        paths, large = _Sightings(self._places, (), self.entries).paths(variables)
        found = [Note("paths", names=[*paths, *self._places.scan.names_of(deleted)])]
        if len(steps := set(chain.from_iterable(self.entries.values()))) == 1:
            found.append(Note("each entry", names=large, subject=short_path(steps.pop(), 40)))
        else:
            found.append(Note("parts", names=large))
        paths, large = _Sightings(self._places, self.emptied, {}).paths(variables)
        found += Note("contents", names=paths), Note("parts", names=large)
        traits = (self._trait(text, nodes, variables) for text, nodes in self.traits.items())
        return [*(note for note in found if note.names), *traits, *self.others]

    def _trait(self, text: str, nodes: list[int], variables: list[int]) -> Note:
        sightings = _Sightings(self._places, nodes, {})
        names = sightings.wholes(variables)
        if IT not in text:
            return Note("trait in", names=names, subject=text) if names else said(text)
        names += [*sightings.in_libraries(), *sightings.also_in_libraries()]
        return Note("trait of", names=names, subject=text)


class _Sightings:
    """These are the routes from each variable to some objects, or along some edges."""

    def __init__(self, places: Places, nodes: Iterable[int], edges: Entries) -> None:
        self._places, self._scan, self._edges = places, places.scan, edges
        self._ends = dict.fromkeys(nodes)
        self._holders = [*self._ends, *(parent for parent, _ in edges)]
        graphs = places.heap.autograd_nodes
        above = places.routes.above(self._holders, graphs) if self._holders else ()
        self._leading = {node for node in above if places.in_variables[node] > 0}
        self._onward: dict[int, list[int]] = {}

    def paths(self, variables: list[int]) -> tuple[list[str], list[str]]:
        """Returns each way's path. Of a variable with many, the part that has them all instead."""
        exact, large = [], []
        for root, start in self._starts(variables):
            routes = list(islice(self._routes(start), _FEW + 1))
            paths = [path for route in routes for path in self._spellings(root, route)]
            if len(routes) > _FEW or () in routes or len(set(paths)) > _FEW:
                large.append(self._whole(root, start))
            else:
                exact += paths
        return exact + self.in_libraries(), large + self.also_in_libraries()

    def wholes(self, variables: list[int]) -> list[str]:
        """Returns the part of each variable that has them all."""
        return [self._whole(root, start) for root, start in self._starts(variables)]

    def in_libraries(self) -> list[str]:
        """Returns a module's path to each that only libraries hold."""
        parents, found = self._places.routes.in_library, list[str]()
        for holder, node in [*((node, node) for node in self._ends), *self._edges]:
            if parents[holder] > 0 and holder not in self._leading:
                tree = RouteTree.to([holder], parents)
                tree.parents.setdefault(node, holder)
                access = AccessExpressions(self._scan, self._scan.formatter.from_libraries(tree))
                found += self._every_path(access, node) if access.trail(node) else ()
        return found if len(found) <= _MOST_SLOTS else self._library_roots(self._holders)

    def also_in_libraries(self) -> list[str]:
        """Returns the modules' attributes that see what variables see too."""
        return self._library_roots(self._leading.intersection(self._holders))

    def _library_roots(self, nodes: Iterable[int]) -> list[str]:
        routes = self._places.routes
        roots = {routes.library_root(node) for node in nodes if routes.in_library[node] > 0}
        return list(self._scan.formatter.name_libraries(roots).values())

    def _starts(self, variables: list[int]) -> Iterator[tuple[int, int]]:
        starts = self._places.holdings.starts
        for root in self._scan.deadline.each(variables):
            yield from ((root, node) for node in starts[root] if node in self._leading)

    def _next(self, node: int) -> list[int]:
        """Returns where each useful edge out of a node leads."""
        if node not in self._onward:
            row = self._places.holdings.graph.row(node)
            self._onward[node] = [
                child for child in row if child in self._leading or (node, child) in self._edges
            ]
        return self._onward[node]

    def _routes(self, start: int) -> Iterator[Route]:
        """Yields the routes with no cycle, and an empty one if it gives up."""
        pending: list[Route] = [(start,)]
        for _ in range(_MOST_TRIES):
            if not pending:
                return
            route = pending.pop()
            if route[-1] in self._ends or route[-2:] in self._edges:
                yield route
                continue
            children = dict.fromkeys(self._next(node := route[-1]))
            pending += [(*route, c) for c in children if c not in route or (node, c) in self._edges]
        yield ()

    def _spellings(self, root: int, route: Route) -> list[str]:
        if len(set(route)) < len(route):  # What goes is a reference back to a holder.
            holder = self._access(root, route[:-1]).name(route[-2])
            return [holder + step for step in self._edges[route[-2], route[-1]]]
        return self._every_path(self._access(root, route), route[-1]) if route else []

    def _every_path(self, access: AccessExpressions, node: int) -> list[str]:
        """Spells a route in every way, since a holder may have one object in several slots."""
        choices, holder = [], None
        for each in access.trail(node):
            step, value = access.paths.steps[each], access.values[each]
            if each in access.spelling.owners:
                choices.append([step])
                continue
            steps = [slot.step for slot in self._scan.libraries.slots(holder, {id(value)})]
            choices.append(steps or [step])
            holder = value
        head = access.paths.steps[access.paths.trail(access.paths.nearest(node))[0]]
        return [head + "".join(steps) for steps in islice(product(*choices), _MOST_SLOTS + 1)]

    def _whole(self, root: int, start: int) -> str:
        """Follows the way until it forks. A fork inside a library's object stands for all of it."""
        route = [start]
        while route[-1] not in self._ends and len(onward := self._next(route[-1])) == 1:
            if onward[0] in route or (route[-1], onward[0]) in self._edges:
                break
            route.append(onward[0])
        access = self._access(root, tuple(route))
        end = access.public_owner(route[-1])
        if route[-1] not in self._ends:
            end = next(filter(access.is_a_whole, access.trail(end)), end)
        return access.name(end) or self._scan.names[root]

    def _access(self, root: int, route: Route) -> AccessExpressions:
        tree = RouteTree(parents=dict(zip(route, chain(route[:1], route), strict=False)))
        return AccessExpressions(self._scan, self._scan.formatter.from_roots([root], tree))
