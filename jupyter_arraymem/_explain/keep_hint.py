"""This module suggests `keep` where a stored error holds much, which `free` would drop."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, count

from .._heap.paths import LOCAL
from .._hosts.host import TRACEBACK
from .._model.block import Block
from .._model.notes import Note
from .._model.path import is_name
from .._model.sizes import NOTABLE, TINY
from .._model.text import printable
from .._scan.scan import Scan

_LIKE_A_RESULT = re.compile(r"param|weight|model|state|net|best|^w$", re.IGNORECASE)


def keep_hint(scan: Scan, among: Iterable[Block] | None = None) -> list[Note]:
    """Returns a note on the failed call's variable that is likeliest worth keeping, if any."""
    held = sum(size for held_by, size in scan.sizes.items() if held_by.holder == "traceback")
    if held < NOTABLE:
        return []
    sizes, nodes = Counter[str](), dict[str, int]()
    for paths, ends in scan.paths_from(scan.roots_named.get(TRACEBACK, [])).values():
        for block in ends if among is None else ends.keys() & among:
            node = paths.trail(paths.nearest(ends[block]))[1]
            if LOCAL.fullmatch(step := paths.steps[node]):
                sizes[step], nodes[step] = sizes[step] + block.nbytes, node
    if not sizes:
        return []
    names = {step: step[:-1].rpartition(": ")[2] for step in sizes}
    results = [s for s in sizes if sizes[s] >= TINY and _LIKE_A_RESULT.search(names[s])]
    step = max(results or sizes, key=lambda step: (sizes[step], step))
    # Of very many buffers, only the largest have had their ways found.
    below = scan.verdicts.held_by.group(scan.blocks_below([nodes[step]]))
    nbytes = sum(own.nbytes for held_by, own in below.items() if held_by.holder == "traceback")
    stem = f"kept_{names[step]}" if is_name(f"kept_{names[step]}") else "kept"
    choices = chain([stem], (f"{stem}_{number}" for number in count(2)))
    name = next(choice for choice in choices if choice not in scan.host.namespace)
    command = printable(f"%live_arrays keep {TRACEBACK}{step} as {name}")
    return [Note("keep", nbytes, subject=command)]
