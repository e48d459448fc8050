"""The end of `why`: the command that frees a target, what else it takes, and what it leaves."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from .._analysis import advice, promises
from .._analysis.labels import Label, holder_of
from .._hosts.scopes import SCOPE
from .._model.blocks import Blocks
from .._model.sizes import format_size
from .._views import words
from .attachments import Attachments
from .constants import doubts, released_with
from .inside import Inside, dropped_with
from .look import Look
from .targets import Target, blocks_below

_LEAST_WORTH_IT = 1024
_MOST_SEARCHES = 20


class WayOut(NamedTuple):
    command: str | None
    frees: int | None
    also_drops: tuple[str, ...]
    notes: list[str]
    deletes: tuple[str, ...] = ()


def advise(look: Look, target: Target, inside: Inside) -> WayOut:
    if not look.running.isdisjoint(target.roots):
        is_the_scope = any(look.names[root] == SCOPE for root in target.roots)
        note = "The scope holds these earlier values until its end."
        return WayOut(None, None, (), [note if is_the_scope else words.IS_RUNNING])
    way = _for_buffers(look, target, inside)
    if inside.is_held_outside and inside.is_much and not target.blocks:
        way.notes.append("A library or compiled code holds it too, so free cannot give it back.")
    if way.command or not inside.is_worth_freeing or not all(map(look.source, target.roots)):
        return way
    return _for_the_object(look, target, way.notes) if target.roots else way


def _for_the_object(look: Look, target: Target, notes: list[str]) -> WayOut:
    """For a root whose bulk is in no buffer of its own. Its other names have to go too."""
    assert look.scene is not None
    assert look.plain is not None
    starts, nodes = look.scene.holdings.starts, set(target.nodes)
    named = {*target.roots, *(root for root in starts if nodes == set(starts[root]))}
    shares = _objects_of(look, named)
    named |= advice.roots_to_free(named, shares, shares)
    if running := _names(look, sorted(named & look.running)):
        return WayOut(None, None, (), [*notes, f"It is in use as {words.names(running)}."])
    dropped = dropped_with(look, named)
    others = sorted(dropped.difference(target.roots))
    notes = [*notes, *_objects_that_stay(look, named, dropped), *_what_else_goes(look, others, 0)]
    notes += doubts(look, dropped)
    if variables := _names(look, (root for root in others if holder_of(root) == "user")):
        notes.append(f"It is shared with {words.names(variables)}, which the command deletes too.")
    command = words.free_command(_names(look, sorted(named)))
    return WayOut(
        command, _frees(look, dropped), _names(look, others), notes, _variables(look, dropped)
    )


def _objects_of(look: Look, roots: set[int]) -> dict[Label, int]:
    large = look.plain.objects.large() if look.plain else {}
    return {label: size for label, size in large.items() if not roots.isdisjoint(label.roots)}


def _objects_that_stay(look: Look, roots: set[int], dropped: set[int]) -> Iterator[str]:
    staying = {k: n for k, n in _objects_of(look, roots).items() if not dropped.issuperset(k.roots)}
    return _what_stays(look, staying, dropped, "its Python objects")


def _frees(look: Look, dropped: set[int]) -> int:
    dying = sum(map(look.sizes.__getitem__, promises.dying(dropped, look.sizes)))
    return dying + sum(block.nbytes for block in released_with(look, dropped))


def _for_buffers(look: Look, target: Target, inside: Inside) -> WayOut:
    sizes = _by_label(look, target.blocks)
    records = look.scene.survey.records() if look.scene else ()
    # A loss reaches the model's weights through its graph, but they are no part of it.
    own = blocks_below(look, target.nodes, records) if records and target.nodes else Blocks([])
    # Nor are weights deleted for the sake of their gradients, or of their host copies.
    owners, notes = _real_owners(look, target)
    spared = owners | look.running
    can_go = {label: size for label, size in sizes.items() if spared.isdisjoint(label.roots)}
    named = advice.roots_to_free(target.roots, can_go, _by_label(look, own) or sizes)
    dropped = dropped_with(look, named)
    dying = set(promises.dying(dropped, look.sizes))
    staying = {k: size for k, size in sizes.items() if not k.outsiders and k not in dying}
    staying = {label: size for label, size in staying.items() if owners.isdisjoint(label.roots)}
    notes += _what_stays(look, staying, dropped.union(target.roots))
    if not named:
        return WayOut(None, None, (), notes)
    frees = _frees(look, dropped)
    if (
        frees < _LEAST_WORTH_IT
        and not inside.is_worth_freeing
        and _LEAST_WORTH_IT * frees < sizes.total()
    ):
        return WayOut(None, None, (), [*notes, f"Freeing it gives back only {format_size(frees)}."])
    notes += _objects_that_stay(look, named.intersection(target.roots), dropped)
    own_bytes = own.nbytes
    if own and 2 * own_bytes < sum(sizes[label] for label in dying):
        notes.append("Most of it is autograd graphs. .detach() or .item() keeps the values alone.")
    others = sorted(filter(look.source, dropped.difference(target.roots)))
    variables = [root for root in others if holder_of(root) == "user"]
    if target.roots and variables:
        going = set(variables)
        shared = sum(size for label, size in sizes.items() if not going.isdisjoint(label.roots))
        holders = words.names(_names(look, variables))
        alone = f"so deleting {words.short_path(target.text, 40)} alone leaves that"
        notes.insert(0, f"{format_size(shared)} of it is also held by {holders}, {alone}.")
    in_graphs = [v for v in variables[:_MOST_SEARCHES] if _via_graph(look, v, target, records)]
    if in_graphs:
        holders = words.names(_names(look, in_graphs))
        notes.append(f"It is in the autograd graph of {holders}. Detach those to keep the values.")
    goes = [k for k in dying if k.holder != "garbage"]
    besides = sum(look.sizes[label] - sizes.get(label, 0) for label in goes)
    notes += [*_what_else_goes(look, others, besides), *doubts(look, dropped)]
    command = words.free_command(_names(look, sorted(named)))
    return WayOut(command, frees, _names(look, others), notes, _variables(look, dropped))


def _real_owners(look: Look, target: Target) -> tuple[set[int], list[str]]:
    """Returns the variables that the target's memory belongs to, and the notes that say how."""
    with suppress(TimeoutError):
        if look.scene and look.verdicts.routes and target.blocks:
            attachments = Attachments(look, target)
            return attachments.owners, list(attachments.notes())
    return set(), []


def _via_graph(look: Look, variable: int, target: Target, records: Sequence[int]) -> bool:
    if not records or look.scene is None:
        return False
    own = blocks_below(look, look.scene.holdings.starts[variable], records)
    return set(own).isdisjoint(target.blocks)


def _by_label(look: Look, blocks: Blocks) -> Counter[Label]:
    return Counter({k: own.nbytes for k, own in look.verdicts.labels.group(blocks).items()})


def _names(look: Look, roots: Iterable[int]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(look.names.__getitem__, roots)))


def _variables(look: Look, roots: Iterable[int]) -> tuple[str, ...]:
    return _names(look, (root for root in sorted(roots) if holder_of(root) == "user"))


def _what_stays(
    look: Look, staying: dict[Label, int], going: set[int], whole: str = "it"
) -> Iterator[str]:
    if staying:
        variables = {root for label in staying for root in label.variables} - going
        holders = sorted(variables or {root for k in staying for root in k.history} - going)
        size, names = format_size(sum(staying.values())), words.names(_names(look, holders))
        yield f"{size} of {whole} is also held by {names}, so free leaves that."


def _what_else_goes(look: Look, others: Sequence[int], besides: int) -> Iterator[str]:
    history = _names(look, (root for root in others if holder_of(root) != "user"))
    costs = [f"drops {words.names(history)}"] * bool(history)
    costs += [f"takes {format_size(besides)} of other arrays with it"] * (besides > 0)
    if costs:
        yield f"The command below also {', and '.join(costs)}."
    yield from {source.loses for source in map(look.source, others) if source and source.loses}
