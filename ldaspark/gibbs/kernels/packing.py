"""A sparse table's arrays, made short for travel in one pass that leaves Python's lock free."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.arrays.jit import inline, kernel, plain

Arrays = tuple[NDArray[np.int64], NDArray[np.uint16], NDArray[np.int64]]  # starts, topics, values
Planes = tuple[NDArray[np.uint8], ...]

_LONGEST_NUMBER = 10  # bytes


class Packed(NamedTuple):
    """A table at two or three bytes a cell, or at about one if it is compressed.

    Its planes hold the rows' lengths, the values, and the topics' low and high bytes, each as its
    step from the one before. Lengths and values take as many bytes as they need.
    """

    n_rows: int
    n_cells: int
    planes: tuple[bytes, ...]
    sizes: tuple[int, ...] | None  # of the planes, if Zstandard has compressed them

    @classmethod
    def of(cls, arrays: Arrays, compress: bool) -> "Packed":
        starts, topics, values = arrays
        n_rows = len(starts) - 1
        n_cells = len(topics)
        room = _LONGEST_NUMBER * n_rows, _LONGEST_NUMBER * n_cells, n_cells, n_cells
        planes = tuple(np.empty(size, np.uint8) for size in room)
        sizes = _pack(plain(starts), plain(topics), plain(values), planes)
        used = [plane[:size] for plane, size in zip(planes, sizes, strict=True)]
        if not compress:
            return cls(n_rows, n_cells, tuple(plane.tobytes() for plane in used), None)
        codec = pa.Codec("zstd", 1)
        compressed = tuple(codec.compress(plane, asbytes=True) for plane in used)
        return cls(n_rows, n_cells, compressed, sizes)

    def fill(self, arrays: Arrays) -> None:
        """Unpack the table into arrays of its own size. The rows start from the first of `starts`."""
        planes = self.planes
        if self.sizes:
            pairs = zip(planes, self.sizes, strict=True)
            planes = tuple(pa.decompress(plane, size, "zstd") for plane, size in pairs)
        views = (np.frombuffer(memoryview(plane).toreadonly(), np.uint8) for plane in planes)
        _unpack(tuple(views), *arrays)


@inline
def _put(plane: NDArray[np.uint8], at: int, value: int) -> int:
    """Write a number seven bits at a time, with its sign in the lowest. Return where it ends."""
    rest = np.uint64(value << 1 ^ value >> 63)
    while rest > np.uint64(127):
        plane[np.uint64(at)] = rest | np.uint64(128)
        rest >>= np.uint64(7)
        at += 1
    plane[np.uint64(at)] = rest
    return at + 1


@inline
def _taken(plane: NDArray[np.uint8], at: int) -> tuple[np.int64, int]:
    """Return the number that `_put` wrote here, and where it ends."""
    bits = np.uint64(plane[np.uint64(at)] & 127)
    shift = np.uint64(0)
    while plane[np.uint64(at)] > 127:
        at += 1
        shift += np.uint64(7)
        bits |= np.uint64(plane[np.uint64(at)] & 127) << shift
    return np.int64(bits >> np.uint64(1)) ^ -np.int64(bits & np.uint64(1)), at + 1


@kernel
def _pack(
    starts: NDArray[np.int64], topics: NDArray[np.uint16], values: NDArray[np.int64], planes: Planes
) -> tuple[int, ...]:
    """Fill the planes, and return how much of each is needed."""
    lengths, numbers, low, high = planes
    n_lengths = n_numbers = last = highest = 0
    for row in range(len(starts) - 1):
        n_lengths = _put(lengths, n_lengths, starts[row + 1] - starts[row])
    for value in values:
        n_numbers = _put(numbers, n_numbers, value)
    for cell in range(len(topics)):
        low[cell] = topics[cell] - last
        last = topics[cell]
        highest |= last
    n_high = len(topics) if highest > 255 else 0
    last = 0
    for cell in range(n_high):
        high[cell] = (topics[cell] >> 8) - last
        last = topics[cell] >> 8
    return n_lengths, n_numbers, len(topics), n_high


@kernel
def _unpack(
    planes: Planes, starts: NDArray[np.int64], topics: NDArray[np.uint16], values: NDArray[np.int64]
) -> None:
    lengths, numbers, low, high = planes
    at = 0
    for row in range(len(starts) - 1):
        length, at = _taken(lengths, at)
        starts[row + 1] = starts[row] + length
    at = 0
    for cell in range(len(values)):
        values[cell], at = _taken(numbers, at)
    total = 0
    for cell in range(len(low)):
        total += low[cell]
        topics[cell] = total & 255
    total = 0
    for cell in range(len(high)):
        total += high[cell]
        topics[cell] |= (total & 255) << 8
