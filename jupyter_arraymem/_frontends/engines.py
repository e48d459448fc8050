"""Reports over an ipyparallel cluster. Only JSON text crosses the wire."""

import json
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from .._heap import static
from .._model import merging
from .._model.errors import InputError, quoted
from .._model.outcomes import Explanation, Release
from .._model.parts import Grouping, Tree
from .._model.path import normalised
from .._model.snapshot import Snapshot

_ON_ONE_ENGINE = re.compile(r"e([0-9]{1,9}):(.+)", re.DOTALL)
_SECONDS_TO_ANSWER = 5.0
_ANALYSES_IN_A_FREE = 4
# An expression sent as text needs no pickled code, and binds no name on the engine.
_CALL = "__import__('jupyter_arraymem._frontends.engine', fromlist=['answer']).answer({!r})"
_IS_INSTALLED = "__import__('importlib.util').util.find_spec('jupyter_arraymem') is not None"


@dataclass
class Cluster:
    name: str
    source: Any
    """The user's Client, View or Cluster."""
    time_limit: float
    stray_words: list[str] = field(default_factory=list)
    """The word after `--engines`, if it was a target and not the cluster's name."""

    def snapshot(self) -> Snapshot:
        answers, problems = self._ask(lambda _: {"action": "snapshot"})
        return merging.snapshots(answers, problems)

    def why(self, target: str) -> Explanation:
        def request(engine: int) -> dict[str, Any] | None:
            own = _targets_on(engine, [target])
            return {"action": "why", "targets": own} if own else None

        answers, problems = self._ask(request)
        _check_found([target], answers, problems)
        return merging.explanations(target, answers, problems, f"--engines {self.name}")

    def tree(self, target: str | None, by: Grouping, depth: int | None) -> Tree:
        targets = [] if target is None else [target]

        def request(engine: int) -> dict[str, Any] | None:
            own = _targets_on(engine, targets)
            asked = {"action": "tree", "targets": own, "by": by, "depth": depth}
            return asked if own or not targets else None

        answers, problems = self._ask(request)
        _check_found(targets, answers, problems)
        return merging.trees(target, by, depth, answers, problems, f"--engines {self.name}")

    def free(self, targets: Sequence[str], *, dry_run: bool, force: bool, caches: bool) -> Release:
        def request(engine: int, *, dry_run: bool) -> dict[str, Any] | None:
            own = _targets_on(engine, targets)
            asked = {"action": "free", "targets": own, "dry_run": dry_run, "force": force}
            return asked | {"caches": caches} if own or not targets else None

        if targets or force or dry_run:  # Bad input must change nothing, on any engine.
            answers, problems = self._ask(lambda engine: request(engine, dry_run=True))
            _check_found(targets, answers, problems)
        if not dry_run:
            answers, problems = self._ask(lambda engine: request(engine, dry_run=False))
        return merging.releases(answers, problems, dry_run=dry_run)

    def _ask(self, request: Any) -> tuple[dict[int, Any], list[str]]:
        """The answers by engine, and a sentence for each engine that gave none."""
        client, is_ours = _connect(self.source)
        try:
            engines, problems = _engines(self.source, client)
            asked = {e: r for e in engines if (r := request(e)) is not None}
            # An engine is first asked something harmless: a `free` queued behind a long job
            # would still run, long after we had reported that it did not.
            ready = _gather(
                client,
                dict.fromkeys(asked, _IS_INSTALLED),
                min(self.time_limit, _SECONDS_TO_ANSWER),
                problems,
            )
            for engine in [engine for engine, is_installed in ready.items() if not is_installed]:
                problems.append(
                    f"Engine {engine} does not have jupyter-arraymem: install it from a clone."
                )
                del ready[engine]
            calls = {
                e: _CALL.format(json.dumps(asked[e] | {"time_limit": self.time_limit}))
                for e in ready
            }
            seconds = self.time_limit * _ANALYSES_IN_A_FREE + _SECONDS_TO_ANSWER
            answers = {
                e: json.loads(text) for e, text in _gather(client, calls, seconds, problems).items()
            }
        finally:
            if is_ours:
                client.close()
        for engine, answer in answers.items():
            if "error" in answer:
                raise InputError(f"Engine {engine}: {answer['error']}")
        return answers, problems


def find_cluster(
    namespace: dict[Any, Any], word: str, time_limit: float, *, strict: bool
) -> Cluster:
    """Unless `strict`, a `word` that names no cluster is taken as a target."""
    kinds = _classes() if "ipyparallel" in sys.modules else ()
    items = [(name, value) for name, value in list(namespace.items()) if type(name) is str]
    by_kind = [{n: v for n, v in items if static.is_a(v, kind)} for kind in kinds]
    for found in by_kind:
        if (name := normalised(word)) in found:
            return Cluster(name, found[name], time_limit)
    named = [{n: v for n, v in found.items() if not n.startswith("_")} for found in by_kind]
    candidates = next((found for found in named if found), {})
    if word and strict:
        choices = f" Try {', '.join(candidates)}." if candidates else ""
        raise InputError(f"{quoted(word)} is not an ipyparallel Client, View or Cluster.{choices}")
    if not candidates:
        raise InputError(
            "--engines found no ipyparallel Client among your variables. "
            "Start one with: rc = ipyparallel.Cluster(n=2).start_and_connect_sync()"
        )
    if len(set(map(id, candidates.values()))) > 1:
        raise InputError(
            f"There are several clusters. Name one: --engines {' or '.join(candidates)}"
        )
    name, source = next(iter(candidates.items()))
    return Cluster(name, source, time_limit, [word] if word else [])


def _classes() -> tuple[type, type, type]:
    """Client, View and Cluster, from the ipyparallel that the user has imported."""
    module = sys.modules["ipyparallel"]
    return module.Client, module.client.view.View, module.Cluster


def _connect(source: Any) -> tuple[Any, bool]:
    """A client, and whether we opened it."""
    _, view, cluster = _classes()
    if static.is_a(source, cluster):
        if source.controller is None:
            raise InputError("The cluster is not running. Start it with start_and_connect_sync().")
        return source.connect_client_sync(), True
    client = source.client if static.is_a(source, view) else source
    if getattr(client, "_closed", False):
        raise InputError("The ipyparallel client is closed. Connect a new one.")
    return client, False


def _engines(source: Any, client: Any) -> tuple[list[int], list[str]]:
    """The engines to ask. Ids are given out in order, so a gap is an engine that has gone."""
    alive, targets = list(client.ids), getattr(source, "targets", None)
    if isinstance(targets, int | list):
        wanted = [targets] if isinstance(targets, int) else targets
    else:
        started = getattr(getattr(client, "cluster", None), "n", None) or 0
        wanted = list(range(max(started, max(alive, default=-1) + 1)))
    gone = [f"Engine {e} is dead or has not started." for e in wanted if e not in alive]
    return [engine for engine in wanted if engine in alive], gone


def _gather(
    client: Any, code: dict[int, str], seconds: float, problems: list[str]
) -> dict[int, Any]:
    pending, results = {}, {}
    for engine, expression in code.items():
        try:
            pending[engine] = client[engine].apply_async(eval, expression, {})
        except Exception as error:
            problems.append(f"Engine {engine} cannot be reached ({type(error).__name__}).")
    end = monotonic() + seconds
    for engine, result in pending.items():
        if not result.wait(max(end - monotonic(), 0)):
            problems.append(f"Engine {engine} is busy or dead: no answer in {seconds:g} s.")
            continue
        try:
            results[engine] = result.get()
        except Exception as error:
            problems.append(f"Engine {engine} failed or died: {str(error).splitlines()[0][:200]}")
        with suppress(Exception):  # The client keeps every answer otherwise.
            client.purge_local_results(result)
    return results


def _targets_on(engine: int, targets: Sequence[str]) -> list[str]:
    """`e1:x` is `x` on engine 1 alone; `x` is `x` on every engine that has it."""
    matches = [(target, _ON_ONE_ENGINE.fullmatch(target)) for target in targets]
    return [m[2] if m else target for target, m in matches if not m or int(m[1]) == engine]


def _check_found(targets: Sequence[str], answers: dict[int, Any], problems: list[str]) -> None:
    for target in targets:
        own = [(e, name) for e in answers for name in _targets_on(e, [target])]
        if not any(name not in answers[engine]["unknown"] for engine, name in own):
            hint = " ".join(problems) or "%live_arrays --engines lists the roots."
            raise InputError(f"No engine has {quoted(target)}. {hint}")
