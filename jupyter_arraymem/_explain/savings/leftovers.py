"""These savings drop what is left over: history, caches, stale optimizers and unused variables."""

from collections.abc import Iterator

from ..._analysis.what_if import Change
from ..._libraries.values import Trainer
from ..._model.outcomes import Note, left_in_history
from ..._model.sizes import NOTABLE
from ..._model.snapshot import releasable_bytes
from ..._model.text import free_command
from ..remedies.draft import Effect
from ..remedies.expressions import is_a_librarys
from .ledger import Candidate, Ledger, deletion
from .survey import Survey


def enter_history(survey: Survey, ledger: Ledger) -> None:
    """Enters what plain `free` gives back, the objects that it leaves, and stale caches."""
    scan, freed = survey.scan, survey.scan.would_free(survey.scan.releasable_history())

    def dropping(kind: str, roots: set[int], code: str, loss: Note) -> Candidate:
        effects = [Effect(Change(roots))]
        return Candidate(kind, scan.names_of(roots), code, [loss], effects, keeps_values=True)

    names = scan.names_of(freed.dropped)
    if releasable_bytes(scan.outline):
        loss = Note("history", names=names) if names else Note("only garbage")
        plain = dropping("history", freed.dropped, free_command([]), loss)
        if any(source.ends_debugging for source in filter(None, map(scan.source, freed.dropped))):
            plain = plain._replace(costs=[Note("no more debugging")])
        python = freed.python if freed.python and freed.python >= NOTABLE else 0
        ledger.enter(plain, (freed.nbytes + python, python))
    for note in left_in_history(scan.outline, names):
        roots = {root for name in note.names for root in scan.roots_named[name]}
        if note.nbytes:
            loss = Note("history", names=note.names)
            ledger.enter(dropping("history", roots, free_command(note.names), loss))
    if scan.outline.caches:
        loss = Note("roots and compiled code" if names else "compiled code", names=names)
        caches = dropping("caches", set(), f"{free_command([])} --caches", loss)
        ledger.enter(caches, (scan.outline.caches, 0))


def stale_optimizers(survey: Survey) -> Iterator[Candidate]:
    """Yields the optimizers whose weights nothing else has: their model was made anew."""
    scan, holdings, container_of = survey.scan, survey.holdings, survey.scan.libraries.container_of
    assert scan.python is not None
    if not (trainers := scan.python.instances(lambda cls: isinstance(container_of(cls), Trainer))):
        return
    starts = (node for root in survey.sizes for node in holdings.starts.get(root, ()))
    in_use = holdings.graph.reached(
        starts, [*holdings.boundary, *trainers, *scan.heap.autograd_nodes]
    )
    for node, optimizer in trainers.items():
        container = container_of(type(optimizer))
        weights = scan.heap.nodes_of(
            container.weights(optimizer) if isinstance(container, Trainer) else ()
        )
        if not weights or any(
            in_use[n] > 0 or scan.verdicts.routes.in_library[n] > 0 for n in weights
        ):
            continue
        # A scheduler goes with it. A container of the user's may have more to lose.
        variables = survey.variables_above([node], holdings.boundary)
        if variables and all(is_a_librarys(survey.value_of(root)) for root in variables):
            loss = Note("stale optimizer", names=scan.names_of(variables))
            yield deletion(survey, "stale", variables, loss)


def unused_variables(survey: Survey) -> list[int]:
    return survey.mentions.unused(survey.variables)


def enter_unused(survey: Survey, ledger: Ledger, unused: list[int]) -> None:
    """Enters each by itself, and then those that free what they share only together."""
    scan, mentions, idle = survey.scan, survey.mentions, set(unused)
    shares = ((k.variables, n) for k, n in survey.shares.items() if k.variables and n >= NOTABLE)
    groups = [
        variables for variables, _ in sorted(shares, key=lambda each: (len(each[0]), -each[1]))
    ]
    for variables in dict.fromkeys([*((root,) for root in unused), *groups]):
        if idle.issuperset(variables) and (left := set(variables) - ledger.deleted):
            names = scan.names_of(left)
            losses = [
                _when(name, mentions.made_in(name), mentions.last_named(name)) for name in names
            ]
            ledger.enter(deletion(survey, "unused", left, *losses, gone=ledger.deleted))


def _when(name: str, made: int | None, named: int | None) -> Note:
    if made is None:
        return Note("never named", names=[name])
    if made == named:
        return Note("not named since", names=[name], subject=str(made))
    return Note(
        "last named", names=[name], subject=str(made), cause=Note("said", subject=str(named))
    )
