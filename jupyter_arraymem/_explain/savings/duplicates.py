"""This module finds the variables all of whose arrays have equals in one other variable.

The saving is to delete one. No two objects are ever made one: a write to either, or its donation to
a jitted function, would then reach both.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from ..._heap import static, steps
from ..._heap.keys import KeySpeller
from ..._libraries.container import Table
from ..._libraries.values import Trainer, Values
from ..._model.basics import grouped, lazy, reachable
from ..._model.outcomes import Note
from ..._model.sizes import NOTABLE
from ..._scan.scan import MOST_IN_A_REPORT
from ..remedies.draft import Draft
from ..remedies.expressions import is_collection
from ..remedies.let_go import LettingGo
from ..remedies.places import Places
from ..targets import resolve
from .ledger import Candidate, deletion
from .survey import Survey

_MOST_ENTRIES = 16
"""A dictionary with more is data, and no checkpoint whose entries go one by one."""
_DEEPEST = 16

Keys = tuple[Hashable, ...]


class _Leaf(NamedTuple):
    """This is one array, or one of its shards."""

    array: object
    values: Values
    owner: int
    """The node of its table, or else its own."""
    place: Hashable = None
    """In a table: that table's outline, and where in it this is."""


@dataclass(eq=False)
class _Holder:
    """This is the object of some variables, or one entry of it."""

    name: str
    variables: list[int]
    node: int
    value: object
    leaves: list[_Leaf]
    """Largest first."""
    is_all_read: bool
    is_an_entry: bool = False

    @lazy
    def by_form(self) -> dict[Hashable, list[_Leaf]]:
        return dict(grouped((leaf.values.form, leaf) for leaf in self.leaves))

    @lazy
    def keys(self) -> dict[int, list[Keys]]:
        """The ways to each object in its dictionaries and lists, by address."""
        return dict(grouped(islice(_ways(self.value, ()), MOST_IN_A_REPORT)))


class Duplicates:
    """This compares forms first, then a few items, and only then every item."""

    def __init__(self, survey: Survey) -> None:
        self._survey, self._scan = survey, survey.scan
        self._leaves: dict[int, tuple[list[_Leaf], bool]] = {}
        self._outlines: dict[Hashable, int] = {}
        """A number for each, which is quicker to compare."""
        self._having: dict[Hashable, list[_Holder]] = {}
        """By form, the variables that have an array of it."""
        self._by_fingerprint: dict[Hashable, dict[Hashable, list[_Holder]]] = {}
        self._spent, self._needed = set[int](), set[int]()
        """The nodes of the variables that lose something, and of those that stand in for it."""

    def candidates(self) -> Iterator[Candidate]:
        survey, names = self._survey, self._scan.names
        found = (
            self._holder(names[min(roots)], roots, node, survey.value_of(roots[0]))
            for node, roots in survey.aliases.items()
        )
        holders = [holder for holder in found if holder and holder.leaves]
        self._having = grouped((form, holder) for holder in holders for form in holder.by_form)
        shared = (h for h in holders if any(len(self._having[form]) > 1 for form in h.by_form))
        for holder in sorted(shared, key=self._worth):
            if holder.node in self._needed:
                continue
            if whole := self._saving(holder, holder):
                yield whole
            else:
                yield from filter(None, (self._saving(e, holder) for e in self._entries(holder)))

    def _saving(self, copy: _Holder, whole: _Holder) -> Candidate | None:
        if not (copy.is_all_read and sum(leaf.values.nbytes for leaf in copy.leaves) >= NOTABLE):
            return None
        like = sorted(self._like(copy.leaves[0]), key=self._worth, reverse=True)
        for other in sorted(like, key=self._is_an_optimizer):  # People look for weights in a model.
            self._scan.deadline.check()
            if self._may_stand_in(other, copy, whole) and self._has_all_of(other, copy):
                self._spent.add(whole.node)
                self._needed.add(other.node)
                return self._candidate(copy, other)
        return None

    def _like(self, leaf: _Leaf) -> list[_Holder]:
        """Returns the variables that have an array with the same fingerprint."""
        if len(having := self._having[form := leaf.values.form]) < 2:
            return []
        if form not in self._by_fingerprint:
            every = ((each, holder) for holder in having for each in holder.by_form[form])
            prints = (
                (self._fingerprint(each), h) for each, h in self._scan.deadline.each(every, 8)
            )
            self._by_fingerprint[form] = grouped(dict.fromkeys(prints))
        return self._by_fingerprint[form].get(self._fingerprint(leaf), [])

    def _may_stand_in(self, other: _Holder, copy: _Holder, whole: _Holder) -> bool:
        if (
            other is whole
            or other.node in self._spent
            or not copy.by_form.keys() <= other.by_form.keys()
        ):
            return False
        # An entry has to be a copy of the whole, or else it is a part of some other weights.
        if (
            copy.is_an_entry
            and _is_plain(other.value)
            and copy.by_form.keys() != other.by_form.keys()
        ):
            return False
        # A model is more than its weights, so a checkpoint does not stand in for it.
        is_data = self._is_data(copy.value) or is_collection(copy.value)
        if not (is_data or type(copy.value) is type(other.value)):
            return False
        return self._last_used(whole) <= self._last_used(other) and self._frees_much(copy)

    def _frees_much(self, copy: _Holder) -> bool:
        """Spares reading what is one and the same memory."""
        own = set(copy.variables)
        shares = self._survey.shares.items()
        return sum(n for k, n in shares if k.variables and own.issuperset(k.variables)) >= NOTABLE

    def _has_all_of(self, other: _Holder, copy: _Holder) -> bool:
        def fitting(leaf: _Leaf, twins: list[_Leaf]) -> Iterator[_Leaf]:
            self._scan.deadline.check()
            return (each for each in twins if self._is_in_its_place(leaf, copy, each, other))

        same = grouped((id(leaf.array), leaf) for leaf in other.leaves)
        own = [leaf for leaf in copy.leaves if not any(fitting(leaf, same[id(leaf.array)]))]
        forms = {leaf.values.form for leaf in own}
        theirs = self._scan.deadline.each((e for form in forms for e in other.by_form[form]), 8)
        alike = grouped(((each.values.form, self._fingerprint(each)), each) for each in theirs)
        pairs = [(leaf, alike[leaf.values.form, self._fingerprint(leaf)]) for leaf in own]
        if not (pairs and all(any(fitting(*pair)) for pair in pairs)):
            return False
        return not self._has_much_else(copy, other) and all(
            any(self._equal(leaf, each) for each in fitting(leaf, twins)) for leaf, twins in pairs
        )

    def _is_in_its_place(self, leaf: _Leaf, copy: _Holder, twin: _Leaf, other: _Holder) -> bool:
        """Equal values mean something else in another column, or under another key."""
        if leaf.place not in (None, twin.place):
            return False
        addresses = self._scan.verdicts.routes.addresses
        ours = copy.keys.get(addresses[leaf.owner], [()])
        theirs = other.keys.get(addresses[twin.owner], [()])
        return all(any(_end_alike(one, each) for each in theirs) for one in ours)

    def _has_much_else(self, copy: _Holder, other: _Holder) -> bool:
        """Tells whether it has many plain objects of its own outside its arrays and tables."""
        survey = self._survey
        own = set(survey.outside_data(copy.node)).difference(survey.outside_data(other.node))
        own.difference_update(survey.outermost(copy.node, copy.name) or ())
        sizes = survey.holdings.graph.sizes
        return sum(map(sizes.__getitem__, filter(survey.is_the_notebooks, own))) >= NOTABLE

    def _candidate(self, copy: _Holder, other: _Holder) -> Candidate | None:
        scan, roots = self._scan, (other.name, *self._scan.names_of(copy.variables))
        is_all = all(map(self._is_only_data, reachable([copy.value], _items)))
        twin = Note("same values" if is_all else "same arrays", subject=other.name)
        costs = [] if self._is_only_data(other.value) else [Note("may change", subject=other.name)]
        forms = (leaf for form in copy.by_form for leaf in other.by_form[form])
        kept = scan.blocks_below(list({leaf.owner for leaf in forms}))
        relies_on = dict.fromkeys(kept, copy.name)
        if not copy.is_an_entry:
            loss = twin._replace(cause=Note("paths", names=scan.names_of(copy.variables)))
            found = deletion(self._survey, "duplicate", copy.variables, loss)
            costs += found.costs
            return found._replace(
                roots=roots, keeps_values=is_all, costs=costs, relies_on=relies_on
            )
        target = resolve(scan, copy.name)
        draft = Draft(Places(scan, target), "entry")
        proven = LettingGo(draft, [copy.node]).run(takes_apart=True).prove()
        if not (proven and proven.effect) or draft.gone.dropped:
            return None
        first, *others = proven.offer.losses
        losses, effects = [twin._replace(cause=first), *others], [proven.effect]
        apart = scan.names_of(self._survey.variables_above([copy.node]))
        found = Candidate("duplicate", roots, proven.offer.code, losses, effects, is_all)
        return found._replace(takes_apart=apart, costs=costs, relies_on=relies_on)

    def _entries(self, holder: _Holder) -> Iterator[_Holder]:
        if type(holder.value) is dict and len(holder.value) <= _MOST_ENTRIES:
            for step, value in steps.stored_items(holder.value, steps.EVERYTHING):
                for node in self._scan.heap.nodes_of([value]):
                    if entry := self._holder(holder.name + step, holder.variables, node, value):
                        entry.is_an_entry, entry.keys = True, holder.keys
                        yield entry

    def _holder(self, name: str, variables: list[int], node: int, value: object) -> _Holder | None:
        if (nodes := self._survey.outermost(node, name)) is None:
            return None
        parts = list(map(self._leaves_of, self._scan.deadline.each(nodes, 64)))
        leaves = sorted((leaf for own, _ in parts for leaf in own), key=lambda e: -e.values.nbytes)
        return _Holder(name, variables, node, value, leaves, all(is_read for _, is_read in parts))

    def _leaves_of(self, node: int) -> tuple[list[_Leaf], bool]:
        """Returns those of an array or a table, and whether they are all that it has."""
        if node not in self._leaves:
            arrays, is_read = self._arrays_of(node)
            read = [(array, place, self._survey.values(array)) for array, place in arrays]
            leaves = [_Leaf(a, each, node, place) for a, place, own in read for each in own or ()]
            self._leaves[node] = leaves, is_read and all(own is not None for *_, own in read)
        return self._leaves[node]

    def _arrays_of(self, node: int) -> tuple[list[tuple[object, Hashable]], bool]:
        """Returns each with its place, and whether they are all that it has."""
        survey, libraries = self._survey, self._scan.libraries
        if (table := survey.tables.get(node)) is None:
            return [(survey.arrays.get(node), None)], True
        container, fields = libraries.container_of(type(table)), libraries.fields(table)
        outline = None
        if isinstance(container, Table) and fields and not any(f.extents for f in fields):
            outline = survey.attempt(table, partial(container.outline, table))
        if not outline:
            survey.note_unread(table)
        number = self._outlines.setdefault(outline, len(self._outlines))
        arrays: list[tuple[object, Hashable]] = []
        for position, field in enumerate(each for each in fields if not each.is_a_cache):
            own = (each for each in field.values if libraries.adapter_of(type(each)))
            arrays += ((each, (number, position, field.step, n)) for n, each in enumerate(own))
        return arrays, bool(outline)

    def _is_an_optimizer(self, holder: _Holder) -> bool:
        return isinstance(self._scan.libraries.container_of(type(holder.value)), Trainer)

    def _fingerprint(self, leaf: _Leaf) -> Hashable:
        """One that cannot be read is like no other."""
        found = self._survey.attempt(leaf.array, lambda: [leaf.values.fingerprint])
        return found[0] if found else object()

    def _equal(self, one: _Leaf, other: _Leaf) -> bool:
        compare = partial(one.values.equals, other.values, self._survey.tick)
        return bool(self._survey.attempt(one.array, compare))

    def _worth(self, holder: _Holder) -> tuple[int, int]:
        """Of two equal variables, the one that was used more lately stays, or else the older."""
        return self._last_used(holder), -min(holder.variables)

    def _last_used(self, holder: _Holder) -> int:
        return max(map(self._survey.mentions.last_used, self._scan.names_of(holder.variables)))

    def _is_data(self, value: object) -> bool:
        known = self._survey.arrays, self._survey.tables
        return any(node in each for node in self._scan.heap.nodes_of([value]) for each in known)

    def _is_only_data(self, value: object) -> bool:
        return _is_plain(value) or self._is_data(value)


def _is_plain(value: object) -> bool:
    return any(static.is_a(value, cls) for cls in (dict, list, tuple))


def _items(value: Any) -> list[object]:
    if static.is_a(value, dict):
        return list(dict.values(value))
    kinds: list[Any] = [cls for cls in (list, tuple) if static.is_a(value, cls)]
    return list(kinds[0].__iter__(value)) if kinds else []


def _ways(value: Any, keys: Keys) -> Iterator[tuple[int, Keys]]:
    yield id(value), keys
    if _is_plain(value) and len(keys) < _DEEPEST:
        items = _items(value)
        own = map(_key, list(dict.keys(value))) if static.is_a(value, dict) else range(len(items))
        for step, item in zip(own, items, strict=False):
            yield from _ways(item, (*keys, step))


def _key(key: object) -> Hashable:
    return KeySpeller().spell(key) or id(key)


def _end_alike(one: Keys, other: Keys) -> bool:
    """Tells whether one way is the end of the other, as in a checkpoint that has more."""
    return all(ours == theirs for ours, theirs in zip(one[::-1], other[::-1], strict=False))
