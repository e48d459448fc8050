"""The arrays that do nothing but own one stretch of host memory, kept as columns of integers.

A notebook may have millions of them, and an object for each would take more than the arrays do.
"""

from array import array
from typing import NamedTuple

from .block import HOST, Allocation, Block


class ArrayKind(NamedTuple):
    """All that many such arrays can have in common."""

    library: str
    shape: tuple[int, ...]
    dtype: str
    nbytes: int


class Owners:
    """Each array is a row: the same position in every column."""

    def __init__(self) -> None:
        self.kinds: list[ArrayKind] = []
        self.kind_of = array("i")
        """The position of each one's kind."""
        self.addresses = array("Q")
        """Of the Python objects."""
        self.starts = array("Q")
        """Of their memory."""

    def __len__(self) -> int:
        return len(self.addresses)


class KnownOwners(Owners):
    """Owners with their identities, oldest first. Rows are added, and never moved."""

    def __init__(self) -> None:
        super().__init__()
        self.sizes: list[int] = []
        """The bytes of each kind."""
        self.serials = array("I")
        """It is widened when they no longer fit."""
        self.cells = array("i")
        """0 stands for an unknown one."""


class BlockTable(dict[int, Block]):
    """Gives the block of a row, and makes it when it is first asked for."""

    def __init__(self, owners: KnownOwners) -> None:
        self.owners = owners
        self.rows: dict[Block, int] = {}
        """Of the blocks that have been made."""

    def __missing__(self, row: int) -> Block:
        block = self[row] = block_of(self.owners, row)
        self.rows[block] = row
        return block


def block_of(owners: KnownOwners, row: int) -> Block:
    """A new object for the array in `row`."""
    library, shape, dtype, nbytes = owners.kinds[owners.kind_of[row]]
    allocation = Allocation(None, HOST, owners.starts[row], nbytes, shape, dtype)
    return Block(library, allocation, owners.cells[row] or None, owners.serials[row])


def sample_of(kind: ArrayKind) -> Block:
    """A block that stands for any array of that kind. It has no address, cell or id of its own."""
    allocation = Allocation(None, HOST, None, kind.nbytes, kind.shape, kind.dtype)
    return Block(kind.library, allocation, None, serial=-1)
