"""This module puts questions to a Dask scheduler, and never waits for it without end."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from concurrent.futures import Future
from typing import Any, NamedTuple, TypeVar

from ..._heap import static
from ..container import attribute

_T = TypeVar("_T")

# No plain request tells who else needs a result. This only reads.
_PINNED = """lambda keys, ours, dask_scheduler: [
    (
        task.get_nbytes(),
        sorted(worker.address for worker in task.who_has),
        bool(task.waiters) or any(client.client_key not in ours for client in task.who_wants or ()),
    )
    if task and task.who_has else None
    for task in map(dask_scheduler.tasks.get, keys)
] + [sum(worker.nbytes for worker in dask_scheduler.workers.values())]"""


class Pinned(NamedTuple):
    """This is one result in the memory of some workers."""

    nbytes: int
    workers: list[str]
    references: int
    """Our clients' futures for it, and one more if anything else on the cluster needs it."""


class Holdings(NamedTuple):
    """This is what one cluster's workers hold."""

    pinned: dict[Hashable, Pinned]
    besides: int
    """The bytes that we have no future for."""


class Source(NamedTuple):
    """This unpickles as the value of an expression, so that no version's bytecode is sent."""

    expression: str

    def __reduce__(self) -> tuple[Any, ...]:
        return eval, (self.expression, {})


def clients() -> list[Any]:
    """Returns this process's clients that have not been closed."""
    cls = static.in_module("distributed.client", "Client")
    every = list(cls._instances) if cls is not None else []
    return [each for each in every if attribute(each, "status") in ("running", "connecting")]


def address_of(client: Any) -> str:
    return str(getattr(attribute(client, "scheduler"), "address", ""))


def start(client: Any, job: Callable[[], Coroutine[Any, Any, _T]]) -> "Future[_T]":
    """Runs a job on the client's own thread."""
    if client.asynchronous:
        raise RuntimeError("an asynchronous client cannot answer while a cell waits")
    return asyncio.run_coroutine_threadsafe(job(), client.loop.asyncio_loop)


async def pinned(ours: list[Any]) -> Holdings:
    """Asks one scheduler about every key that our clients of it have a future for."""
    keys = list({key: None for client in ours for key in list(client.futures)})
    ids = {client.id for client in ours}
    *answers, total = await ours[0]._run_on_scheduler(Source(_PINNED), keys, ids)
    counts = (sum(client.refcount.get(key, 0) for client in ours) for key in keys)
    found = {
        key: Pinned(max(answer[0], 0), list(answer[1]), count + answer[2])
        for key, answer, count in zip(keys, answers, counts, strict=True)
        if answer
    }
    return Holdings(found, total - sum(each.nbytes * len(each.workers) for each in found.values()))
