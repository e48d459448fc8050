"""The most that outputs can hold: all that they reach, taken as one root and with no verdicts.

An output budget needs this after every cell, so it does nothing for each output but read it.
"""

from itertools import chain, compress
from operator import call

from .._heap.atomic import later
from .._hosts.host import Outputs
from .._watch.ids import Ledger
from .._watch.scales import Weight
from .survey import Survey


def weigh(outputs: Outputs, survey: Survey, ledger: Ledger) -> Weight:
    survey.run(later(iter, outputs.values))
    outputs.values.clear()
    blocks = set(ledger.unlisted_blocks())
    for listed in ledger.listed.values():
        nodes = survey.capture.find(map(id, map(call, listed.refs)))
        met = map(survey.capture.first_node.__le__, nodes)
        blocks.update(chain.from_iterable(filter(None, compress(listed.blocks, met))))
    graph, _ = survey.capture.finish()
    captured = slice(survey.capture.first_node, None)
    signature = hash((bytes(graph.addresses[captured]), bytes(graph.surplus[captured])))
    at_most = sum([block.nbytes for block in blocks if not block.is_file])
    return Weight(at_most, len(graph) - captured.start, signature)
