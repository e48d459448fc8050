"""An ipyparallel cluster's engines are kernels, which a client sends expressions to."""

import sys
from collections.abc import Mapping
from time import monotonic
from typing import Any

from .._heap import static
from .._model.errors import InputError, logged
from .._model.outcomes import Note, said
from .container import Pool, PoolOwner, attribute, table
from .engines import Engines

_LOSES = "the cluster, and every variable on its engines"


class IpyparallelEngines(Engines):
    """This reaches the engines of a Client, a View or a Cluster."""

    what = "an ipyparallel Client, View or Cluster"

    def __init__(self, source: Any) -> None:
        _, view, cluster = self.classes()
        self._source, self._is_ours = source, static.is_a(source, cluster)
        if self._is_ours:
            if source.controller is None:
                raise InputError(
                    "The cluster is not running. Start it with start_and_connect_sync()."
                )
            self._client = source.connect_client_sync()
        else:
            self._client = source.client if static.is_a(source, view) else source
        if getattr(self._client, "_closed", False):
            raise InputError("The ipyparallel client is closed. Connect a new one.")

    @staticmethod
    def classes() -> tuple[type, ...]:
        module = sys.modules.get("ipyparallel")
        return (module.Client, module.client.view.View, module.Cluster) if module else ()

    @staticmethod
    def as_a_cell(engine: str, code: str) -> str:
        return f"%%px --targets {engine}\n{code}"

    def numbers(self, seconds: float, problems: list[Note]) -> list[int]:
        """Ids are given out in order, so a gap is an engine that has gone."""
        alive, targets = list(self._client.ids), getattr(self._source, "targets", None)
        if isinstance(targets, int | list):
            wanted = [targets] if isinstance(targets, int) else targets
        else:
            started = getattr(getattr(self._client, "cluster", None), "n", None) or 0
            wanted = list(range(max(started, max(alive, default=-1) + 1)))
        problems += (Note("engine is gone", subject=str(e)) for e in wanted if e not in alive)
        return [engine for engine in wanted if engine in alive]

    def evaluate(
        self, code: Mapping[int, str], seconds: float, problems: list[Note]
    ) -> dict[int, Any]:
        client, pending, results = self._client, {}, {}
        for engine, expression in code.items():
            try:
                pending[engine] = client[engine].apply_async(eval, expression, {})
            except Exception as error:
                cause = said(type(error).__name__)
                problems.append(Note("engine unreachable", 0, (), str(engine), cause))
        end = monotonic() + seconds
        for engine, result in pending.items():
            if not result.wait(max(end - monotonic(), 0)):
                problems.append(Note("engine is silent", 0, (), str(engine), said(f"{seconds:g}")))
                continue
            try:
                results[engine] = result.get()
            except Exception as error:
                cause = said(str(error).splitlines()[0][:200])
                problems.append(Note("engine failed", 0, (), str(engine), cause))
            with logged("Purging a result"):  # The client keeps every answer otherwise.
                client.purge_local_results(result)
        return results

    def close(self) -> None:
        if self._is_ours:
            self._client.close()


class Cluster(PoolOwner):
    """This speaks for a cluster, whose launchers have started its processes."""

    def pool(self, value: Any) -> Pool:
        launchers = [_trait(value, "controller"), *(_trait(value, "engines") or {}).values()]
        launchers += [
            one for each in launchers for one in (_trait(each, "launchers") or {}).values()
        ]
        return Pool([_trait(each, "pid") for each in launchers], "{0}.stop_cluster_sync()", _LOSES)


class Client(PoolOwner):
    """This speaks for a client, which may be all that the notebook has of its cluster."""

    def pool(self, value: Any) -> Pool:
        return Pool([_trait(value, "cluster")], "{0}.cluster.stop_cluster_sync()", _LOSES)


def _trait(value: object, name: str) -> Any:
    return dict(table(value, "_trait_values")).get(name, attribute(value, name))


CONTAINERS = {"ipyparallel.Cluster": Cluster(), "ipyparallel.Client": Client()}
