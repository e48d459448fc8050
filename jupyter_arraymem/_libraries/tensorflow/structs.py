"""This module reads the C++ objects behind an eager tensor.

No call does as well. Asking for a shape waits for a pending result, asking for an address waits for
the GPU, reading a variable may copy it, and nothing tells who else holds a buffer.

The offsets, in words, are those of the Linux builds. Each object's class is checked before it is
believed, so another layout gives `UNKNOWN_LAYOUT` and no wrong figure.
"""

import math
import struct
import sys
from array import array
from collections import Counter
from collections.abc import Callable
from enum import Enum, auto
from itertools import compress
from typing import NamedTuple

from ..._model.basics import lazy, summed
from ..._process.memory import IS_SUPPORTED, WORD, Guarded

STRING, RESOURCE, VARIANT = 7, 20, 21
"""Values of `DataType`."""

_HANDLE_OF_TENSOR, _DELETER_OF_WRAPPER = 10, 2  # In Python objects.
_USES = 1  # In whatever is reference-counted.
# A handle holds its tensor twice, so that no operation writes over it.
_TENSOR, _SECOND_TENSOR, _IS_READY, _IS_AWAITED, _IS_NOT_LOCAL = 34, 38, 43, 45, 49
_TENSOR_WORDS = 4
_RESOURCE_OF_HANDLE, _TENSOR_OF_VARIABLE = 24, 5
_DATA, _ROOT, _ELEMENTS = 2, 3, 4  # In a buffer.
_LENGTH, _LENDER, _OWNS = 3, 5, 6  # In a `TF_ManagedBuffer`.
_BASE_OF_NDARRAY = 6

_HANDLE = "N10tensorflow12TensorHandleE"
_INTERFACE = "N10tensorflow15TensorInterfaceE"
_VARIABLE = "N10tensorflow3VarE"
_ANY_BUFFER = "N10tensorflow12TensorBufferE"
_PLAIN_BUFFER = "N10tensorflow12_GLOBAL__N_16BufferI"
_SLICE = "N10tensorflow9SubBufferI"
_MANAGED_BUFFER = "16TF_ManagedBuffer"

_STRING_WORDS = 3
_IS_ON_THE_HEAP = bytes(byte & 3 == 1 for byte in range(256))


class Unread(Enum):
    """These are the reasons for which a tensor's memory may not be known."""

    NO_BUFFER = auto()
    """It is empty, or a resource or variant that says nothing of its size."""
    PENDING = auto()
    ELSEWHERE = auto()
    """It is remote, packed, or on a custom device."""
    UNKNOWN_LAYOUT = auto()


class Counted(NamedTuple):
    """This is a reference-counted C++ object, with the addresses of those that it holds."""

    address: int
    uses: int
    holds: tuple[int, ...] = ()


class Contents(NamedTuple):
    """This is what has been read of one tensor."""

    chain: tuple[Counted, ...]
    """From what the Python object holds, to the buffer that owns the memory."""
    shape: tuple[int, ...]
    dtype: int
    start: int
    nbytes: int
    """Of the whole allocation, also for a slice."""
    fit: float
    is_borrowed: bool
    variable: int = 0

    def behind(self, *holders: Counted) -> "Contents":
        return self._replace(chain=(*holders, *self.chain))


class Structs:
    """This reads the C++ objects of one batch of tensors."""

    def __init__(self, memory: Guarded, item_size: Callable[[int], int]) -> None:
        self._memory, self._item_size = memory, item_size

    def of_tensor(self, tensor: object) -> Contents | Unread:
        address = self._memory.word(id(tensor), _HANDLE_OF_TENSOR)
        if IS_SUPPORTED and not address:  # Its constructor has not finished.
            return Unread.PENDING
        words = self._memory.words(address, _IS_NOT_LOCAL + 1)
        classes = self._memory.classes(words[0])
        if classes[:1] != (_HANDLE,):
            is_custom = any("CustomDeviceTensorHandle" in name for name in classes)
            return Unread.ELSEWHERE if is_custom else Unread.UNKNOWN_LAYOUT
        if sys.platform != "linux" or _byte(words[_IS_NOT_LOCAL]) > 2:
            return Unread.UNKNOWN_LAYOUT
        if _byte(words[_IS_NOT_LOCAL]):
            return Unread.ELSEWHERE
        if _byte(words[_IS_AWAITED]) == 1 and not _byte(words[_IS_READY]):
            return Unread.PENDING
        first, second = (words[n : n + _TENSOR_WORDS] for n in (_TENSOR, _SECOND_TENSOR))
        found = self._contents(first)
        if isinstance(found, Unread):
            return found
        buffers = tuple(filter(None, (first[-1], second[-1])))
        return found.behind(Counted(address, words[_USES], buffers))

    def of_wrapper(self, wrapper: object) -> Contents | Unread:
        """The base of a NumPy view. Its deleter is a closure over a `TF_Tensor`."""
        memory = self._memory
        interface = memory.word(memory.word(memory.word(id(wrapper), _DELETER_OF_WRAPPER)))
        table, *tensor = memory.words(interface, 1 + _TENSOR_WORDS)
        if memory.classes(table)[:1] != (_INTERFACE,):
            return Unread.UNKNOWN_LAYOUT
        return self._contents(tuple(tensor))

    def _contents(self, tensor: tuple[int, ...]) -> Contents | Unread:
        *_, elements, address = tensor
        shape, dtype = self._shape_and_dtype(tensor)
        if not address and not elements:
            return Unread.NO_BUFFER
        words = self._memory.words(address, _OWNS + 1)
        classes = self._memory.classes(words[0])
        if _ANY_BUFFER not in classes or math.prod(shape) != elements:
            return Unread.UNKNOWN_LAYOUT
        if dtype == RESOURCE and elements == 1:
            return self._variable(address, words)
        if dtype in (RESOURCE, VARIANT):
            return Unread.NO_BUFFER
        shown = elements * (WORD * _STRING_WORDS if dtype == STRING else self._item_size(dtype))
        chain, root = [Counted(address, words[_USES])], words
        if classes[0].startswith(_SLICE):
            root = self._memory.words(words[_ROOT], _OWNS + 1)
            if _ANY_BUFFER not in self._memory.classes(root[0]):
                return Unread.UNKNOWN_LAYOUT
            chain = [chain[0]._replace(holds=(words[_ROOT],)), Counted(words[_ROOT], root[_USES])]
        nbytes = whole = self._whole_size(words, root, shown)
        if dtype == STRING:
            nbytes += self._text_size(root[_DATA], whole)
        fit = shown / max(whole, 1)
        return Contents(tuple(chain), shape, dtype, root[_DATA], nbytes, fit, self._borrows(root))

    def _variable(self, address: int, buffer: tuple[int, ...]) -> Contents | Unread:
        variable = self._memory.word(buffer[_DATA], _RESOURCE_OF_HANDLE)
        words = self._memory.words(variable, _TENSOR_OF_VARIABLE + _TENSOR_WORDS)
        classes = self._memory.classes(words[0])
        if classes[:1] != (_VARIABLE,):
            is_another_resource = not variable or len(classes) > 1
            return Unread.NO_BUFFER if is_another_resource else Unread.UNKNOWN_LAYOUT
        found = self._contents(words[_TENSOR_OF_VARIABLE:])
        if isinstance(found, Unread):
            return found
        return found._replace(variable=variable).behind(
            Counted(address, buffer[_USES], (variable,)),
            Counted(variable, words[_USES], (words[-1],)),
        )

    def _shape_and_dtype(self, tensor: tuple[int, ...]) -> tuple[tuple[int, ...], int]:
        packed = struct.pack("2Q", *tensor[:2])
        dtype, rank, encoding = packed[13:]
        if encoding < 2:
            return struct.unpack_from("3I" if encoding else "6H", packed)[:rank], dtype
        # A vector that keeps up to four sizes in itself, and says so in its lowest bit.
        vector = tensor[0]
        is_on_the_heap = self._memory.word(vector) & 1
        sizes = self._memory.word(vector, 1) if is_on_the_heap else vector + WORD
        return self._memory.words(sizes, rank), dtype

    def _whole_size(self, buffer: tuple[int, ...], root: tuple[int, ...], shown: int) -> int:
        own_class, root_class = (self._memory.classes(words[0])[0] for words in (buffer, root))
        if root_class == _MANAGED_BUFFER:
            return root[_LENGTH]
        if root_class == own_class.replace(_SLICE, _PLAIN_BUFFER) != own_class and shown:
            return root[_ELEMENTS] * shown // buffer[_ELEMENTS]
        return buffer[_DATA] - root[_DATA] + shown

    def _text_size(self, start: int, nbytes: int) -> int:
        """What the strings that do not fit in their own three words have allocated."""
        strings = self._memory.read(start, nbytes)
        are_on_the_heap = strings[:: WORD * _STRING_WORDS].translate(_IS_ON_THE_HEAP)
        capacities = array("Q", strings)[1::_STRING_WORDS]
        return sum(compress(capacities, are_on_the_heap)) + are_on_the_heap.count(1)

    def _borrows(self, root: tuple[int, ...]) -> bool:
        if self._memory.classes(root[0])[0] != _MANAGED_BUFFER or _byte(root[_OWNS]):
            return False
        # Converting a NumPy array makes a copy of it, which is the tensor's alone.
        lender = self._memory.words(root[_LENDER], _BASE_OF_NDARRAY + 1)
        is_private = lender[:2] == (1, id(sys.modules["numpy"].ndarray))
        return not is_private or bool(lender[_BASE_OF_NDARRAY])


def _byte(word: int) -> int:
    return word & 0xFF


class ReferenceCounts:
    """This sets C++'s reference counts against the holders that a scan has met."""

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
        # Too few means that another thread is at work, which is no ground for a promise.
        return summed((a, abs(self._unexplained[at])) for at, a in self._first_array.items())
