"""`why` tells who holds a target, and how to get its memory back."""

from argparse import Namespace
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Self

from .._explain.targets import Target, resolve
from .._explain.why import why
from .._libraries.engines import Engines
from .._model.outcomes import Explanation, Remedy
from .._model.parts import whole_of
from .._model.text import free_command
from .._scan.analysis import Analysis
from .._views import why as why_view
from .._views.notes import worded
from . import cluster
from .base import ENGINES, Context
from .cluster import Answers, ClusterCommand


@dataclass(frozen=True)
class Why(ClusterCommand[Explanation]):
    """Tell who holds it, and how to free it."""

    name, usage, takes, flags = "why", "TARGET", range(1, 2), (ENGINES,)
    in_detail: bool = True

    @classmethod
    def parse(cls, words: list[str], flags: Namespace) -> Self:
        return cls(tuple(words), in_detail=flags.json or flags.engines is not None)

    def run(self, context: Context) -> Explanation:
        [text] = self.targets
        return context.scanner().analyze(lambda scan: self.explain(scan, resolve(scan, text)))

    def explain(self, scan: Analysis, target: Target) -> Explanation:
        return worded(why(scan, target, in_detail=self.in_detail))

    def render(self, result: Explanation) -> str:
        return why_view.text(result)

    def merge(self, answers: Answers[Explanation]) -> Explanation:
        [target], named = self.targets, cluster.prefixed(answers.column("command_targets"))
        tops = cluster.renamed({tag: [top] for tag, top in answers.column("tree").items() if top})
        return answers.joined(
            Explanation,
            target=lambda _: target,
            buffers=cluster.all_buffers,
            roots=cluster.all_roots,
            made_at=lambda each: {t + k: at for t, own in each.items() for k, at in own.items()},
            command=lambda _: f"{free_command(named)} {answers.flag}" if named else None,
            frees=lambda each: cluster.total(each) if named else None,
            python=cluster.total_if_known,
            programs=cluster.renamed,
            mapped=lambda each: tuple(chain(*each.values())),
            unmeasured=lambda each: tuple(dict.fromkeys(chain(*each.values()))),
            remedies=partial(_on_their_engines, answers.kind),
            workers=partial(cluster.renamed, name="root"),
            tree=lambda each: whole_of(target, tops) if len(tops) == len(each) > 0 else None,
            **dict.fromkeys(("also_drops", "deletes", "command_targets"), cluster.prefixed),
        )


def _on_their_engines(
    kind: type[Engines], each: Mapping[str, Iterable[Remedy]]
) -> tuple[Remedy, ...]:
    return tuple(
        replace(remedy, code=cell)
        for tag, remedies in each.items()
        for remedy in remedies
        if "%live_arrays" not in remedy.code  # An engine need not have the magic.
        if (cell := kind.as_a_cell(tag[1:-1], remedy.code))
    )
