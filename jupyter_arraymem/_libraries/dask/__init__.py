"""A Dask future pins its result in the memory of workers, and only the scheduler knows how much.

The scheduler is asked just before the capture, and only for a question of the user's. Without its
answer, a future is an object that cannot be measured.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import Future
from functools import partial
from time import monotonic
from typing import Any

from ..._heap import static
from ..._model.basics import grouped
from ..._model.block import REMOTE, Allocation, CountedReference
from ..._model.sizes import LARGE
from ..._model.text import format_size
from ..adapter import Adapter
from ..container import attribute, below
from ..internal_parts import BlindSpots, Remote
from . import scheduler, workers


class DaskAdapter(Adapter, Remote, BlindSpots):
    """This adapter gives each future the bytes of its result, on each worker that has it."""

    name = "dask"
    module = "distributed"
    containers = workers.CONTAINERS

    def __init__(self) -> None:
        self._pinned: dict[str, dict[Hashable, scheduler.Pinned]] | None = None
        """By scheduler, for the current scan. None unless each has answered."""
        self._unanswered: dict[str, Future[scheduler.Holdings]] = {}

    def ask_the_cluster(self, seconds: float) -> Iterable[str]:
        end, found, warnings = monotonic() + seconds, {}, []
        clusters = grouped((scheduler.address_of(client), client) for client in scheduler.clients())
        for address, clients in clusters.items():
            try:
                found[address], besides = self._ask(address, clients, end)
                if besides >= LARGE:
                    warnings.append(
                        f"Dask's workers hold {format_size(besides)} besides, for published "
                        "datasets, other clients or running tasks."
                    )
            except Exception as error:
                cause = f"no answer in {seconds:g} s" if type(error) is TimeoutError else error
                warnings.append(
                    f"Dask's scheduler at {address} could not be asked ({cause}), "
                    "so what futures hold on its workers is not known."
                )
            if address.startswith("inproc") and found.get(address):
                warnings.append(
                    "Dask's workers are threads of this process, "
                    "so their arrays are counted twice: under Libraries too."
                )
        self._pinned = found if len(found) == len(clusters) else None
        return warnings

    def machinery(self) -> dict[str, object]:
        found: dict[str, object] = {}
        for number, client in enumerate(list(self.library.Client._instances), 1):
            found[name := f"<Dask client {number}>"] = client
            # A future that has been waited for leads to the event loop, and so to all the rest.
            if loop := below(client, "_loop_runner", "_loop", "asyncio_loop"):
                found[f"{name}.loop.asyncio_loop"] = loop
        for worker in list(self.library.Worker._instances)[:1]:  # As `Client.run` names it.
            found |= {
                "dask_worker": worker,
                "dask_worker.data": below(worker, "memory_manager", "data"),
            }
        return found

    def is_silent(self) -> bool:
        return self._pinned is None

    def unfinished(self, instances: Callable[[Callable[[type], bool]], list[Any]]) -> list[Any]:
        futures = filter(_is_in_force, instances(self._is_a_future))
        return [each for each in futures if attribute(each, "_state").status in ("pending", "lost")]

    def forget_the_cluster(self) -> None:
        self._pinned = None

    def handles(self, cls: type) -> bool:
        return self._pinned is not None and self._is_a_future(cls)

    def is_opaque(self, cls: type) -> bool:
        return self._pinned is None and self._is_a_future(cls)

    def allocations(self, array: Any) -> Iterable[Allocation]:
        if not _is_in_force(array):
            return
        address, key = scheduler.address_of(attribute(array, "_client")), _key_of(array)
        if (pinned := (self._pinned or {}).get(address, {}).get(key)) and pinned.nbytes:
            share = CountedReference(id(pinned), pinned.references, id(array))
            result = attribute(array, "_state").type
            dtype = f"{static.class_name(result)} bytes" if static.is_a(result, type) else "bytes"
            for worker in pinned.workers:
                device, size = REMOTE + worker.rpartition("://")[2], pinned.nbytes
                yield Allocation((worker, key), device, None, size, (size,), dtype, shares=(share,))

    def advice(self, paths: Sequence[str], *, native: bool) -> str | None:
        others = "another client, a published dataset or a task that has yet to run"
        return f"On a Dask cluster, that is {others}." if native else None

    def _is_a_future(self, cls: type) -> bool:
        return static.derives(cls, self.library.Future)

    def _ask(self, address: str, clients: list[Any], end: float) -> scheduler.Holdings:
        """While one question is unanswered, no other is sent or waited for."""
        if (earlier := self._unanswered.get(address)) and not earlier.done():
            raise RuntimeError("it has yet to answer the last question")
        asked = self._unanswered[address] = scheduler.start(
            clients[0], partial(scheduler.pinned, clients)
        )
        try:
            return asked.result(max(end - monotonic(), 0))
        finally:
            if asked.done():
                del self._unanswered[address]


def _is_in_force(future: Any) -> bool:
    """Tells whether it still counts with a client. A restart of the cluster voids it."""
    client = attribute(future, "_client")
    is_released = attribute(future, "_cleared") or attribute(client, "status") != "running"
    return not is_released and attribute(future, "_generation") == attribute(client, "generation")


def _key_of(future: Any) -> Hashable:
    key: Hashable = dict(static.members(future)).get("key", attribute(future, "key"))
    return key
