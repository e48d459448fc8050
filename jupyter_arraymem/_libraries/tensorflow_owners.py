"""Sets the reference counts of TensorFlow's C++ objects against the holders that we have met."""

from collections import Counter

from .._model.lazy import lazy
from .tensorflow_structs import Counted


class Owners:
    """It knows Python objects only by their addresses."""

    def __init__(self) -> None:
        self._arrays: set[int] = set()
        self._first_array: dict[int, int] = {}
        self._unexplained = Counter[int]()

    def add(self, array: int, chain: tuple[Counted, ...]) -> None:
        if array in self._arrays:
            return
        self._arrays.add(array)
        self._unexplained[chain[0].address] -= 1
        for address, uses, holds in chain:
            if address not in self._first_array:
                self._first_array[address] = array
                self._unexplained[address] += uses
                for held in holds:
                    self._unexplained[held] -= 1

    @lazy
    def unseen(self) -> Counter[int]:
        """Once all are added: the other references, each put down to one array that they affect."""
        found = Counter[int]()
        for address, array in self._first_array.items():
            # Too few means that another thread is at work, which is no ground for a promise.
            found[array] += abs(self._unexplained[address])
        return found
