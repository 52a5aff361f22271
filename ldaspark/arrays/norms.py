"""Vectors at a length of 1, with the same bits on every CPU."""

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.jit import kernel


def unit(rows: NDArray[np.number]) -> NDArray[np.float32]:
    """Scale each row to a length of 1. A row of zeros stays as it is."""
    scaled = np.array(rows, np.float32, order="C")
    _scale_to_unit(scaled)
    return scaled


@kernel
def _scale_to_unit(rows: NDArray[np.float32]) -> None:
    for row in rows:
        squares = 0.0
        for value in row:
            squares += np.float64(value) * value
        factor = 1 / np.sqrt(squares) if squares > 0 else 0.0
        for at in range(len(row)):
            row[at] *= factor
