"""Long arrays of mostly small integers, made short for travel."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays import pool
from ldaspark.arrays.offsets import Integers
from ldaspark.arrays.pool import on_threads

_TYPES = np.int8, np.int16, np.int32, np.int64
_PIECE = 1 << 17  # integers, which stay in the cache from one pass to the next
_WORTH_THREADS = 16  # Fewer pieces than this are packed on one thread.
_MOST_THREADS = 8  # Past a few threads, the speed of memory is the limit.


class Packed(NamedTuple):
    """Integers held as their low bytes, with a list of the few that do not fit in those."""

    low: Integers
    places: NDArray[np.int64]
    large: NDArray[np.int64]

    @classmethod
    def of(cls, values: NDArray[np.int64]) -> "Packed":
        some = values[:: len(values) // 1000 + 1]
        kind = next(kind for kind in _TYPES if (some.astype(kind) != some).sum() <= len(some) / 16)
        low: Integers = np.empty(len(values), kind)

        def narrow(piece: slice) -> Any:
            low[piece] = values[piece]
            return np.flatnonzero(low[piece] != values[piece]) + piece.start

        places = np.concatenate(_by_pieces(narrow, len(values)))
        return cls(low, places, values[places])

    def whole(self) -> NDArray[np.int64]:
        values = np.empty(len(self.low), np.int64)
        _by_pieces(lambda piece: np.copyto(values[piece], self.low[piece]), len(values))
        values[self.places] = self.large
        return values


def _by_pieces(work: Callable[[slice], Any], length: int) -> list[Any]:
    pieces = [slice(first, first + _PIECE) for first in range(0, length + 1, _PIECE)]
    threads = min(pool.cores(), _MOST_THREADS) if len(pieces) >= _WORTH_THREADS else 1
    return on_threads(work, pieces, threads)
