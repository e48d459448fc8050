"""Names `keep` where a stored error holds much, which `free` would drop with it."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, count

from .._heap.paths import LOCAL
from .._hosts.host import TRACEBACK
from .._model.account import WORTH_NAMING
from .._model.block import Block
from .._model.errors import printable
from .._model.path import is_name
from .._model.sizes import format_size
from .look import Look

_LEAST = 1024
_LIKE_A_RESULT = re.compile(r"param|weight|model|state|net|best|^w$", re.IGNORECASE)


def rescue(look: Look, among: Iterable[Block] | None = None) -> list[str]:
    """A sentence about the user's variable that is likeliest to be worth keeping, if any."""
    labels = look.verdicts.labels
    if look.outline.totals["traceback"] < WORTH_NAMING or look.scene is None:
        return []
    wanted = labels.keys() if among is None else set(among)
    sizes = Counter[str]()
    for paths, ends in look.ways_from(look.roots_named.get(TRACEBACK, [])).values():
        for block in wanted & ends.keys():
            step = paths.steps[paths.trail(paths.nearest(ends[block]))[1]]
            sizes.update({step: block.nbytes} if LOCAL.fullmatch(step) else {})
    if not sizes:
        return []
    names = {step: step[:-1].rpartition(": ")[2] for step in sizes}
    results = [s for s in sizes if sizes[s] >= _LEAST and _LIKE_A_RESULT.search(names[s])]
    step = max(results or sizes, key=lambda step: (sizes[step], step))
    stem = f"kept_{names[step]}" if is_name(f"kept_{names[step]}") else "kept"
    choices = chain([stem], (f"{stem}_{number}" for number in count(2)))
    name = next(choice for choice in choices if choice not in look.host.namespace)
    command = printable(f"%live_arrays keep {TRACEBACK}{step} as {name}")
    return [f"To save {format_size(sizes[step])} of the last error's work first: {command}"]
