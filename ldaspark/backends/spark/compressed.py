"""Counts on their way over a network, at about half of the bytes that Spark's own LZ4 leaves."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.arrays.offsets import starts_of
from ldaspark.gibbs.kernels.counts import Counts
from ldaspark.gibbs.kernels.packing import Packed

_Squeezed = tuple[
    list[bytes], str, int
]  # each byte of the numbers apart, their type, and their count


class Compressed(Counts):
    """Counts that are pickled through Zstandard, and come out as plain ones."""

    def __reduce__(self) -> tuple[Any, ...]:
        topics = self.topics.astype(np.min_scalar_type(self.topics.max(initial=0)))
        gaps = np.diff(topics, prepend=topics.dtype.type(0))  # Small, as each row ascends.
        lengths, values = (Packed.of(each) for each in (np.diff(self.starts), self.values))
        arrays = lengths.low, np.diff(lengths.places, prepend=0), lengths.large, gaps
        arrays += values.low, np.diff(values.places, prepend=0), values.large  # type: ignore[assignment]
        return _expanded, tuple(map(_squeezed, arrays))


def _squeezed(numbers: NDArray[Any]) -> _Squeezed:
    planes = numbers.view(np.uint8).reshape(-1, numbers.itemsize).T
    codec = pa.Codec("zstd", 1)
    return (
        [codec.compress(plane.copy(), asbytes=True) for plane in planes],
        numbers.dtype.str,
        len(numbers),
    )


def _numbers(squeezed: _Squeezed) -> NDArray[Any]:
    planes, kind, count = squeezed
    data = np.empty((count, len(planes)), np.uint8)
    for place, plane in enumerate(planes):
        data[:, place] = np.frombuffer(pa.decompress(plane, count, "zstd"), np.uint8)
    return data.reshape(-1).view(kind)


def _expanded(*parts: _Squeezed) -> Counts:
    def whole(low: NDArray[Any], places: NDArray[Any], large: NDArray[Any]) -> NDArray[np.int64]:
        return Packed(low, np.cumsum(places), large).whole()

    arrays = list(map(_numbers, parts))
    topics = np.cumsum(arrays[3], dtype=arrays[3].dtype).astype(np.uint16)
    return Counts(starts_of(whole(*arrays[:3])), topics, whole(*arrays[4:]))
