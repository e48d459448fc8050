"""A DataLoader's workers belong to its iterator, which it keeps only if they are persistent."""

from typing import Any

from ..container import Pool, PoolOwner, attribute


class DataLoader(PoolOwner):
    """This speaks for a loader. It starts new workers for its next epoch."""

    def pool(self, value: Any) -> Pool:
        ending = "{0}._iterator._shutdown_workers(); {0}._iterator = None"
        loses = "their copies of the dataset, and an epoch that is under way"
        return Pool([attribute(value, "_iterator")], ending, loses)


class LoaderIterator(PoolOwner):
    """This speaks for one pass over a loader."""

    def pool(self, value: Any) -> Pool:
        workers = list(attribute(value, "_workers") or ())
        return Pool(workers, "{0}._shutdown_workers()", "the rest of that epoch", True)


CONTAINERS = {
    "torch.DataLoader": DataLoader(),
    "torch._MultiProcessingDataLoaderIter": LoaderIterator(),
}
