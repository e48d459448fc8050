"""A Dask cluster's workers are engines too, and a local cluster's are our own descendants."""

import concurrent.futures
from collections.abc import Mapping
from functools import partial
from typing import Any

from ..._heap import static
from ..._model.errors import InputError
from ..._model.outcomes import Note, said
from ..container import Pool, PoolOwner, attribute, below, table
from ..engines import Engines
from . import scheduler

_LOSES = "the cluster, and every result on it"


class DaskEngines(Engines):
    """This reaches a client's workers. They keep their names if those are numbers."""

    what = "a Dask Client"

    def __init__(self, source: Any) -> None:
        if not any(source is client for client in scheduler.clients()):
            raise InputError("The Dask client is closed. Connect a new one.")
        self._client, self._addresses = source, dict[int, str]()

    @staticmethod
    def classes() -> tuple[type, ...]:
        return tuple(filter(None, [static.in_module("distributed.client", "Client")]))

    def numbers(self, seconds: float, problems: list[Note]) -> list[int]:
        question = "lambda dask_scheduler: {a: w.name for a, w in dask_scheduler.workers.items()}"
        job = partial(self._client._run_on_scheduler, scheduler.Source(question))
        try:
            asked = scheduler.start(self._client, job)
            names: dict[str, object] = asked.result(seconds)
        except TimeoutError:
            asked.cancel()
            raise InputError(
                f"Dask's scheduler gave no answer in {seconds:g} s. Try again when it is less busy."
            ) from None
        except Exception as error:
            raise InputError(f"Dask's scheduler cannot be asked: {error}.") from None
        if any(address.startswith("inproc") for address in names):
            raise InputError("These Dask workers are threads of this kernel. Leave --engines out.")
        if not names:
            raise InputError("The Dask cluster has no workers. Start some, and try again.")
        numbers = [int(str(name)) for name in names.values() if str(name).isdecimal()]
        are_numbered = len(set(numbers)) == len(names)
        self._addresses = dict(
            zip(numbers, names, strict=True) if are_numbered else enumerate(sorted(names))
        )
        return list(self._addresses)

    def evaluate(
        self, code: Mapping[int, str], seconds: float, problems: list[Note]
    ) -> dict[int, Any]:
        client, results = self._client, {}
        pending = {
            engine: scheduler.start(
                client,
                partial(client._run, _on_a_thread(text), workers=[self._addresses[engine]]),
            )
            for engine, text in code.items()
        }
        concurrent.futures.wait(pending.values(), seconds)
        for engine, asked in pending.items():
            if asked.cancel():
                problems.append(Note("engine is silent", 0, (), str(engine), said(f"{seconds:g}")))
            elif (error := asked.exception()) is not None:
                cause = said(repr(error).splitlines()[0][:200])
                problems.append(Note("engine failed", 0, (), str(engine), cause))
            elif answers := asked.result():
                [results[engine]] = answers.values()
            else:
                problems.append(Note("engine is gone", subject=str(engine)))
        return results


def _on_a_thread(expression: str) -> scheduler.Source:
    """A worker whose event loop is held up sends no heartbeat, and is in time given up."""
    to_thread = "__import__('asyncio').to_thread"
    return scheduler.Source(
        f"__import__('functools').partial({to_thread}, eval, {expression!r}, {{}})"
    )


class Cluster(PoolOwner):
    """This speaks for a local cluster, whose nannies each look after one process."""

    def pool(self, value: Any) -> Pool:
        nannies = (nanny for _, nanny in table(value, "workers"))
        return Pool(
            [below(n, "process", "process", "_process") for n in nannies], "{0}.close()", _LOSES
        )


class Client(PoolOwner):
    """This speaks for a client, which may be all that the notebook has of its cluster."""

    def pool(self, value: Any) -> Pool:
        return Pool([attribute(value, "cluster")], "{0}.shutdown()", _LOSES)


CONTAINERS = {"distributed.Client": Client(), "distributed.SpecCluster": Cluster()}
