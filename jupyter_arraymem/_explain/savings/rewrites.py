"""These savings replace arrays by smaller ones: in narrower dtypes, or without replicas."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import filterfalse

from ..._analysis.retainer_sets import RetainerSet
from ..._analysis.what_if import Change
from ..._libraries.edits import LossKind, Rewrite
from ..._libraries.values import Narrowable, Reading, as_one_loss, narrower, what_differs
from ..._model.basics import grouped, reachable
from ..._model.outcomes import Note
from ..._model.sizes import NOTABLE
from ..._model.text import free_command
from ..remedies.draft import Draft, Effect
from ..remedies.places import Places
from .ledger import Candidate, Ledger
from .survey import Survey

_MOST_LINES = 40


def smaller_dtypes(survey: Survey, left_out: set[int]) -> Iterator[Candidate]:
    return _for_each_variable(survey, "dtype", partial(_narrowed, survey), left_out)


def without_replicas(survey: Survey) -> Iterator[Candidate]:
    libraries = survey.scan.libraries
    whole = {
        b.whole for b in survey.scan.verdicts.blocks.objects if b.whole and b.nbytes >= NOTABLE
    }

    def split(node: int) -> Rewrite | None:
        array = survey.arrays.get(node)
        adapter = libraries.adapter_of(type(array))
        found = adapter and libraries.ask(adapter, Reading.without_replicas, array)
        return found if found and found.made >= NOTABLE else None

    return _for_each_variable(survey, "stale", split, set()) if whole else iter(())


def together(
    survey: Survey, candidates: Sequence[Candidate], shares: Mapping[RetainerSet, int]
) -> Iterator[list[Candidate]]:
    """Groups those whose variables share much, since what is shared goes only when all let go."""
    by_name = {name: number for number, each in enumerate(candidates) for name in each.roots}
    sets = (survey.scan.names_of(k.variables) for k, n in shares.items() if n >= NOTABLE)
    groups = ([by_name[name] for name in names if name in by_name] for names in sets)
    sharing = grouped((n, other) for own in groups for n in own for other in own)
    seen = set[int]()
    for first in filterfalse(seen.__contains__, range(len(candidates))):
        seen.update(numbers := sorted(reachable([first], sharing.__getitem__, int)))
        yield [candidates[number] for number in numbers]


def joined(candidates: Sequence[Candidate]) -> Candidate:
    """Makes one saving of some smaller dtypes, whose loss says each thing once."""
    losses = [loss for each in candidates for loss in each.losses]
    traits = [loss for loss in losses if loss.kind == "trait of"]
    names = [name for loss in traits for name in loss.names]
    trait = Note("trait of", names=names, subject=as_one_loss(loss.subject for loss in traits))
    return candidates[0]._replace(
        roots=tuple(dict.fromkeys(name for each in candidates for name in each.roots)),
        code="\n".join(each.code for each in candidates),
        losses=[trait, *(loss for loss in losses if loss.kind != "trait of")],
        effects=[effect for each in candidates for effect in each.effects],
    )


def held_back(survey: Survey, ledger: Ledger) -> Iterator[Note]:
    """Names the variables that smaller dtypes would fit, but whose memory others would keep."""
    scan = survey.scan
    done = {name for each in ledger.savings if each.kind == "dtype" for name in each.roots}
    fitting = (root for node in survey.narrowable for root in survey.aliases.get(node, ()))
    left = {root for root in fitting if scan.names[root] not in done} - ledger.deleted
    shared = [set(k.variables) for k, n in scan.sizes.items() if n >= NOTABLE]
    shared = [each - ledger.deleted for each in shared if left & each]
    if shared := [each for each in shared if each - left]:
        every = set[int]().union(*shared)
        others = Note("paths", names=scan.names_of(every - left))
        yield Note("dtypes held back", names=scan.names_of(every & left), cause=others)


def _for_each_variable(
    survey: Survey, kind: LossKind, rewrite: Callable[[int], Rewrite | None], left_out: set[int]
) -> Iterator[Candidate]:
    seen = set[int]()
    for start, variables in survey.aliases.items():
        if left_out.issuperset(variables):
            continue
        nodes = survey.outermost(start, survey.scan.names[variables[0]]) or ()
        new = [node for node in nodes if node not in seen]
        seen.update(new)
        changes = {n: c for n in survey.scan.deadline.each(new, 16) if (c := rewrite(n))}
        survey.narrowable.update(changes if kind == "dtype" else ())
        if changes and (candidate := _candidate(survey, kind, variables, changes)):
            yield candidate


def _narrowed(survey: Survey, node: int) -> Rewrite | None:
    libraries = survey.scan.libraries
    if (table := survey.tables.get(node)) is not None:
        if isinstance(container := libraries.container_of(type(table)), Narrowable):
            return survey.attempt(table, partial(container.narrowed, table, survey.tick))
        return None
    adapter = libraries.adapter_of(type(array := survey.arrays[node]))
    own = survey.values(array) or []
    if not adapter or len(own) != 1 or own[0].nbytes < NOTABLE:
        return None
    smaller = survey.attempt(array, partial(narrower, own[0], survey.tick))
    if not (smaller and (cast := libraries.ask(adapter, Reading.cast, array, smaller.dtype))):
        return None
    loses = as_one_loss([what_differs([smaller.dtype]), cast.loses])
    return cast._replace(loses=loses, made=smaller.nbytes)


def _candidate(
    survey: Survey, kind: LossKind, variables: list[int], changes: dict[int, Rewrite]
) -> Candidate | None:
    scan, places = survey.scan, Places(survey.scan, survey.target(variables))
    nodes = [node for node in changes if _is_possible(places, node, changes[node])]
    nodes.sort(key=lambda node: -changes[node].made)
    while len((draft := _draft(places, kind, {n: changes[n] for n in nodes})).lines) > _MOST_LINES:
        if not (nodes := nodes[: len(nodes) // 2]):
            return None
    if not draft.lines:
        return None
    owners, lines = survey.variables_above(nodes), list(draft.lines)
    effects, losses = [draft.effect], draft.losses.notes(())
    # An output may be the old object itself, or a view of it.
    if history := scan.would_free(owners).dropped - owners:
        dying, change = scan.simulator.plain.blocks_that_die, draft.change
        with_it = replace(change, dropped=change.dropped | history)
        if dying(with_it) - dying(Change(history)) - dying(change):
            lines.append(free_command(scan.names_of(history)))
            losses.append(Note("history", names=scan.names_of(history)))
            effects.append(Effect(Change(history)))
    return Candidate(kind, scan.names_of(owners), "\n".join(lines), losses, effects, True)


def _is_possible(places: Places, node: int, change: Rewrite) -> bool:
    """A library's object may depend on the dtypes of its parts, as a sparse matrix does."""
    if node not in places.access.values:
        return False
    if change.kind == "dtype" and any(
        places.library_objects_around(p.holder) for p in places.of(node)
    ):
        return False
    if change.in_place:
        return places.access.expression(node) is not None and places.routes.in_library[node] <= 0
    return places.obstacle_to_replacing(node) is None


def _draft(places: Places, kind: LossKind, changes: dict[int, Rewrite]) -> Draft:
    draft = Draft(places, kind)
    for node, change in changes.items():
        if change.in_place and (way := places.access.expression(node)):
            draft.edit(way, change, node)
        else:
            draft.replace(node, change)
    return draft
