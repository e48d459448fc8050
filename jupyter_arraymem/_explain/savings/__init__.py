"""`savings` looks at the whole notebook for code that gives memory back. We never run that code."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain

from ..._libraries.edits import LOSS_KINDS
from ..._model.basics import grouped
from ..._model.outcomes import Note
from ..._model.savings import KINDS, FoundSavings
from ..._model.sizes import NOTABLE
from ..._scan.analysis import Analysis, HeapAnalysis
from ..remedies import mild_remedies
from ..remedies.places import Places
from . import leftovers, rewrites
from .duplicates import Duplicates
from .ledger import Candidate, Ledger
from .survey import Progress, Survey

_KEEPING_VALUES = ("host copy", "copy", "detach")


def savings(scan: Analysis, progress: Progress) -> FoundSavings:
    """Finds them as far as there is time. The scan must hold all arrays."""
    if not isinstance(scan, HeapAnalysis) or scan.python is None:
        return FoundSavings([], [Note("no savings in time")], complete=False)
    survey, cut_short = Survey(scan, progress), list[str]()
    found, unused = list[Candidate](), list[int]()

    def within(share: float, what: str, job: Callable[[], object]) -> None:
        scan.deadline.allow_of_the_rest(share)
        try:
            job()
        except TimeoutError:
            cut_short.append(what)

    def gather(share: float, what: str, find: Callable[[Survey], Iterable[Candidate]]) -> None:
        # `extend` keeps what came before the time ran out.
        within(share, what, lambda: found.extend(find(survey)))

    within(0.2, "unused variables", lambda: unused.extend(leftovers.unused_variables(survey)))
    gather(0.2, "stale optimizers", leftovers.stale_optimizers)
    gather(0.3, "views, graphs and gradients", _remedies)
    gather(0.2, "replicated arrays", rewrites.without_replicas)
    gather(0.45, "duplicates", lambda survey: Duplicates(survey).candidates())
    going = {root for each in found for root in each.deletes}
    gather(0.5, "smaller dtypes", partial(rewrites.smaller_dtypes, left_out=going))
    scan.deadline.allow_of_the_rest(1.0)
    ledger = Ledger(scan, survey.shares)
    within(1.0, "what each saving frees", lambda: _enter(survey, ledger, found, unused))
    scan.deadline.allow(float("inf"))
    notes = [] if cut_short else list(rewrites.held_back(survey, ledger))
    notes += _not_examined(survey, cut_short)
    return FoundSavings(ledger.in_order(), notes, complete=not cut_short)


def _enter(survey: Survey, ledger: Ledger, found: list[Candidate], unused: list[int]) -> None:
    leftovers.enter_history(survey, ledger)
    by_kind = grouped((each.kind, each) for each in found)
    for kind in KINDS:
        if kind == "dtype":
            _enter_dtypes(survey, ledger, by_kind[kind])
        else:
            for each in by_kind[kind]:
                ledger.enter(each)
    leftovers.enter_unused(survey, ledger, unused)


def _enter_dtypes(survey: Survey, ledger: Ledger, found: list[Candidate]) -> None:
    """Enters the savings in dtypes, as one for each group of variables that share buffers.

    Those that free too little so are tried again, grouped also by the Python objects they share.
    """
    left = list(filter(ledger.can_run, found))
    for shares in (survey.scan.sizes, survey.shares):
        groups = list(rewrites.together(survey, left, shares))
        left = [each for own in groups if not ledger.enter(rewrites.joined(own)) for each in own]


def _remedies(survey: Survey) -> Iterator[Candidate]:
    """Yields those remedies of `why` that lose little, for the roots that may have some."""
    scan = survey.scan
    python = {root.name: root.python or 0 for root in scan.outline.roots}
    large = (r.name for r in scan.outline.roots if r.holder == "library" and r.nbytes >= NOTABLE)
    in_libraries = (scan.roots_named[name] for name in large)
    chosen = survey.variables_above(_with_something_to_spare(survey))
    variables = (own for own in survey.aliases.values() if own[0] in chosen)
    for roots in chain(variables, in_libraries):
        target = survey.target(roots)
        for proven in mild_remedies(scan, target, python.get(scan.names[roots[0]], 0)):
            kind, (code, _, losses, costs, _) = LOSS_KINDS[proven.rank], proven.offer
            effects = [proven.effect] if proven.effect else []
            keeps = kind in _KEEPING_VALUES
            yield Candidate(kind, scan.names_of(roots), code, losses, effects, keeps, costs=costs)


def _with_something_to_spare(survey: Survey) -> Iterator[int]:
    """Yields the objects for which a library knows a remedy. Most variables have none."""
    if not survey.variables:
        return
    scan, libraries = survey.scan, survey.scan.libraries
    values = Places(scan, survey.target(survey.variables)).access.values
    for node, value in scan.deadline.each(values.items(), 64):
        container = libraries.container_of(type(value))
        if (
            container.has_spare_fields
            or container.release(value)
            or libraries.rewrites(value)
            or libraries.calls(value)
        ):
            yield node


def _not_examined(survey: Survey, cut_short: list[str]) -> Iterator[Note]:
    if cut_short:
        yield Note("savings cut short", names=cut_short)
    with suppress(TimeoutError):
        if survey.unread and (nbytes := survey.blocks_unread().nbytes) >= NOTABLE:
            owners = survey.variables_above(survey.unread, survey.holdings.boundary)
            largest = sorted(owners, key=lambda root: -survey.sizes[root])
            yield Note("values not read", nbytes, [survey.scan.names[root] for root in largest])
    if survey.too_large:
        yield Note("too many arrays", names=survey.too_large)
    unmeasured = (each for each in survey.scan.outline.unmeasured or () if each.holder == "user")
    if roots := list(dict.fromkeys(each.root for each in unmeasured)):
        yield Note("compiled objects not examined", names=roots)
