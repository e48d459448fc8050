"""This is the table of sentences, by the kind of note that each puts into words."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

from .._model.outcomes import IT, Explanation, Note, Noted, Offer, Release, Remedy, ScopeOutcome
from .._model.text import format_size, free_command, name_list, printable, short_path

_T = TypeVar("_T", Explanation, Release, ScopeOutcome)

# A sentence may use {size}, {subject}, {cause}, and the note's names as {names}, {few} or {all}.
# {free} is the command that frees those names, and {it} is "it" or "them".
SENTENCES: Mapping[str, str] = {
    "said": "{subject}",
    # The warnings of a scan.
    "counts are off": "Reference counts do not add up on this Python, so nothing is promised.",
    "objects not measured": "There was not the time or the memory to measure plain Python objects.",
    "unowned objects": "{size} of shared strings and numbers counts under no root, so roots may "
    "hold, and free, more Python objects than is said.",
    "may keep buffers": "A {cause} in {few} cannot be measured. It may keep {subject} buffers that "
    "seem freeable.",
    "unfinished tasks": "The results of a cluster's unfinished tasks ({subject}) are not counted.",
    "keeps tasks": "Dropping {few} would cancel some, so for now that counts as a variable.",
    # What is in no buffer.
    "opaque": "an object that cannot be measured ({few})",
    "objects": "{subject} holds {size} of Python objects.",
    "objects in history": "{size} of Python objects is held by {few} alone.",
    "opaque in history": "{few} {holds} {cause}.",
    "cached": "{size} is cached for functions and samplers that are gone.",
    "maybe cached": "Up to {size} is cached for functions and samplers that are gone.",
    "to drop": "{cause} To drop it: {free}",
    "to drop caches": "{cause} To drop it: %live_arrays free --caches",
    "only by name": "{cause} That is in no buffer, so it goes only by name: {free}",
    "only arrays": "Lists, strings and other Python objects are not counted here. To drop those "
    "that the failed call made: %live_arrays free traceback",
    "keep": "To save {size} of the last error's work first: {subject}",
    "pool": "{size} of the device is {subject}",
    "unsized pool": "Some of the device is {subject}",
    # Who holds a target.
    "view": "A view of {subject} keeps {size} alive.",
    "usual release": "The usual way to let it go, with all that it has only in memory: {subject}",
    "constant": "A library's cache keeps it, as a constant of compiled code, until the function "
    "goes.",
    "library holds": "A library holds it, so free cannot promise it back.",
    "native holds": "Something that Python's object graph does not show holds it: compiled code, "
    "a library's running function, or a cycle that the collector cannot break.",
    "force": "%live_arrays free {subject} --force deletes this buffer anyway, breaking its users.",
    "attachment": "{size} of it is {subject}.",
    "attached": "{size} of it is attached to arrays of {names}, so deleting it alone leaves that.",
    "borrowed": "{size} of it is no copy, but the very memory of {names}.",
    "running": "It is a running function's variable, and goes when that returns or deletes it.",
    "scope holds": "The scope holds these earlier values until its end.",
    "held outside": "A library or compiled code holds it too, so free cannot give it back.",
    "in use": "It is in use as {names}.",
    # What the command that frees it does.
    "deletes too": "It is shared with {names}, which the command deletes too.",
    "frees little": "Freeing it gives back only {size}.",
    "mostly graphs": "Most of it is autograd graphs. .detach() or .item() keeps the values alone.",
    "shared": "{size} of it is also held by {names}, so deleting {subject} alone leaves that.",
    "in graphs": "It is in the autograd graph of {names}. Detach those to keep the values.",
    "stays": "{size} of it is also held by {names}, so free leaves that.",
    "objects stay": "{size} of its Python objects is also held by {names}, so free leaves that.",
    "also drops": "The command below also drops {names}.",
    "also takes": "The command below also takes {size} of other arrays with it.",
    "also drops and takes": "The command below also drops {names}, and takes {size} of other "
    "arrays with it.",
    "ends debugging": "This ends the chance to %debug the last error.",
    "more with function": "Up to {size} more may go with the function: compiled code holds that "
    "much, and does not show for which function.",
    "more with caches": "Up to {size} more may go with the caches.",
    # What a remedy loses.
    "paths": "{all}",
    "history": "{names}",
    "each entry": "each {subject} in {all}",
    "parts": "parts of {all}",
    "contents": "all that is in {all}",
    "trait of": "{subject}",
    "trait in": "{subject} in {all}",
    "nameless weights": "weights that no variable holds",
    "compiled code": "compiled code that nothing else can call",
    "roots and compiled code": "{names} and compiled code that nothing else can call",
    "copying": "copying takes {size}",
    "copying on the device": "copying briefly takes as much of the device",
    # Why a remedy is missing.
    "not all remedies": "There was not the time to look for every remedy.",
    "cannot copy": "{subject} is a small view of a larger array. No copy is offered: {cause}.",
    "cannot detach": "{subject} keeps an autograd graph, but cannot be detached: {cause}.",
    "cannot shed": "{subject} cannot be rid of its host copy: {cause}.",
    "cannot take out": "{subject} cannot be taken out: {cause}.",
    "cannot empty": "{subject} cannot be emptied: {cause}.",
    "whole weights": "The bulk of {subject} is weights, of no use with a part missing.",
    "whole optimizer": "The bulk of {subject} is an optimizer's state, of no use with a part "
    "missing.",
    "holds itself": "it holds itself",
    "no assignment": "no plain assignment changes it in the {subject}",
    "built anew": "the {subject} would have to be built anew, and {cause}",
    "outside too": "a library or compiled code holds it too",
    "still running": "code that is still running holds it",
    "weak reference": "a variable has a weak reference to it, which would die",
    "base of a view": "the {subject} keeps it alive, as a view does",
    "needed part": "the {subject} has it as a part, and may not work without it",
    "overlaps": "it shares items with {subject}",
    # What `savings` has to say.
    "only garbage": "nothing: it is garbage",
    "no more debugging": "this ends the chance to %debug the last error",
    "same values": "{cause}, whose values {subject} has too",
    "same arrays": "{cause}, whose arrays {subject} has too, but maybe not all else that is in it",
    "may change": "no copy is left once {subject} is trained or changed",
    "last copy": "no other copy is left once a saving above has deleted {few}",
    "dtypes held back": "Smaller dtypes would fit {few}, but would free nothing: the same memory "
    "is also in {cause}.",
    "read by": "the name is in the code of {few}",
    "stale optimizer": "{names}, an optimizer for weights that no variable's model has any more",
    "never named": "{names}, which no cell has named",
    "not named since": "{names}, made in cell {subject} and not named since",
    "last named": "{names}, made in cell {subject} and last named in cell {cause}",
    "only with others": "without the other savings it frees only {size}",
    "more alone": "without the savings above it frees {size}",
    "no savings in time": "Nothing was examined: there was not the time or the memory to look at "
    "every object. To allow more time: %config ArrayMem.time_limit = 60",
    "savings cut short": "The time ran out before these were examined in full: {all}. To allow "
    "more: %config ArrayMem.time_limit = 60",
    "values not read": "Not examined for duplicates and dtypes: {size} in {few}, whose "
    "values cannot be read.",
    "too many arrays": "Not examined for duplicates and dtypes, for having too many arrays: {few}.",
    "compiled objects not examined": "Not examined: the compiled objects in {few}.",
    # What `free` has to say.
    "freed already": "{subject} was freed already.",
    "keyword": "Your variable {names} stays. To free it: {free}",
    "part of a variable": "{subject} is part of a variable, and free takes no variable apart.",
    "breaks": "Deleting buffer {subject} breaks {all} and any compiled function that uses it: the "
    "array stays, and raises an error when it is used.",
    "ends workers": "This also ends workers that have {size}.",
    "not counted": "Not counted: {cause}.",
    "before the scope": "The scope holds the earlier {names} until its end. A variable from before "
    "a scope can be freed only outside it.",
    "arrays before the scope": "The scope holds the earlier {names}, with {size} of arrays, "
    "until its end. A variable from before a scope can be freed only outside it.",
    "out of sight": "{size} is not counted as freed: compiled code or a library held it too, and "
    "it is now out of our sight.",
    "unknown and out of sight": "{size} is not counted as freed: its holders were not known, and "
    "it is now out of our sight.",
    "pooled": "{size} of it is {subject}",
    "still allocated": "{size} is not counted as freed: its allocator did not get it back, so "
    "compiled code still holds it.",
    # What a scope does not put back.
    "needed": "Also kept, since {subject} needs {it}: {names}.",
    "needed outside": "Also kept, since {subject} is still held from outside the scope, and needs "
    "{it}: {names}.",
    "bound by a thread": "Not put back, since another thread binds {it}: {names}.",
    "nothing put back": "So that nothing is lost, no name was put back.",
    "still bound": "So that nothing is lost, no name was put back. Still bound: {names}.",
    "set aside": "The earlier {names} can be had from the dictionary {subject}.",
    "overlapped": "Another shell ran a cell meanwhile.",
    "not bound": "{subject} was to be kept, but is not bound.",
    "not changed": "{subject} was to be kept, but the cell did not bind it.",
    "did you mean": "{cause} Did you mean {subject}?",
    # What is said unasked.
    "notice": "Up to {size} of arrays is held by {few} alone. Get it back: %live_arrays free",
    "over budget": "Dropped {names} ({subject}) to keep within the output budget of {size}.",
    "tracking failed": "jupyter-arraymem has stopped tracking after an error of its own "
    "({subject}). Your cell is not affected. To try again: %reload_ext jupyter_arraymem",
    "following failed": "{names} could not finish ({subject}). The cell is not affected.",
    # What `peak` and `fit` have to say.
    "not followed": "The arrays of {names} were not followed. Import it in an earlier cell.",
    "total only": "This version of JAX gives only the total. From 0.7.2 on, it gives the lines.",
    "as one program": "It is not one jitted function, and was compiled as if it were. Run as it "
    "is, it may need more.",
    "one by one": "It is not one jitted function, so each operation's result is counted until its "
    "last use. Variables may keep them longer. Under jax.jit, it would need {subject}.",
    "other backend": "These figures are for the CPU. A GPU or TPU has other kernels, and may need "
    "more or less.",
    "guessed": "{subject} reads a value, and was given NaN. If that decides what runs, measure "
    "with %%live_arrays peak.",
    "stops at": "It is not memory that stops it at a length of {subject}. {cause}",
    "not settled": "The search was cut short, so a greater length may fit too.",
    "cannot vary": "With a length of {subject}: {cause} Give --vary for each array that has that "
    "axis.",
    "raised": "{subject} raised {cause}.",
    "needs values": "{subject} needs an array's values, which fit does not compute. Leave that out "
    "of the call, or run it under %%live_arrays peak.",
    "writes a file": "{subject} writes a file, which fit must not do. Leave that out of the call, "
    "or run it under %%live_arrays peak.",
    "removes a file": "{subject} deletes or renames a file, which fit must not do. Leave that out "
    "of the call, or run it under %%live_arrays peak.",
    "starts a program": "{subject} starts a program, which fit must not do. Leave that out of the "
    "call, or run it under %%live_arrays peak.",
    "writes an array": "{subject} writes into an array, which fit could not undo. Give the call a "
    "copy, or run it under %%live_arrays peak.",
    "has a workspace": "{subject} runs a recurrent layer, whose large workspace is known only when "
    "it runs. Measure a small batch with %%live_arrays peak.",
    "too large": "{subject} works on more numbers than XLA can compile.",
    "no computation": "The call computes nothing in JAX or PyTorch, which are what fit can "
    "foresee. Run it under %%live_arrays peak.",
    "donation": "the arrays in {names}, which the call then overwrites with its results",
    "donation of shared": "{cause}. Those in {names} are the same arrays, so copy them first",
    "half precision": "precision, since it computes and returns 16-bit numbers",
    "autocast": "some precision (it was measured around the whole call; in a training loop, wrap "
    "only the forward pass)",
    "no gradients": "the gradients, which this call does not compute",
    # In a report.
    "slow capture": "The Python capture is in use, which is slow. For one several times as fast, "
    "reinstall from your clone with a C compiler at hand.",
    "no time": "There was not the time for this. Raise %config ArrayMem.time_limit.",
    "search cut short": "There was not the time to search every path, so matches may be missing.",
    # Clusters.
    "engine lacks us": "Engine {subject} does not have jupyter-arraymem: install it from a clone.",
    "engine is gone": "Engine {subject} is dead or has not started.",
    "engine unreachable": "Engine {subject} cannot be reached ({cause}).",
    "engine is silent": "Engine {subject} is busy or dead: no answer in {cause} s.",
    "engine failed": "Engine {subject} failed or died: {cause}",
}


def sentence(note: Note) -> str:
    """Puts one note into words."""
    every = ", ".join(dict.fromkeys(short_path(name, 80) for name in note.names))
    subject = note.subject.replace(IT, every or "it") if note.kind == "trait of" else note.subject
    is_one = len(note.names) == 1
    return SENTENCES[note.kind].format(
        size=format_size(note.nbytes),
        subject=subject,
        cause=note.cause and sentence(note.cause),
        names=name_list(note.names),
        few=name_list(note.names, 4),
        all=every or "what holds it",
        free=printable(free_command(note.names)),
        it="it" if is_one else "them",
        holds="holds" if is_one else "each hold",
    )


def worded(noted: Noted[_T]) -> _T:
    """Returns the result with its notes and its remedies in words."""
    words: dict[str, Any] = {"remedies": tuple(map(remedy, noted.offers))} if noted.offers else {}
    return replace(noted.result, notes=(*noted.result.notes, *map(sentence, noted.notes)), **words)


def remedy(offer: Offer) -> Remedy:
    """Puts an offer's losses and costs into words."""
    loses = ", and ".join(map(sentence, offer.losses))
    loses = "; ".join([loses, *map(sentence, offer.costs)])
    return Remedy(offer.code, offer.frees, loses, offer.python)
