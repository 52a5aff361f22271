"""The types and the one function that all runs of values share."""

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer]  # of any width
Selection = Integers | NDArray[np.bool_]  # positions, or a mask


def starts_of(lengths: Selection) -> NDArray[np.int64]:
    """Return where consecutive runs of these lengths begin, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, dtype=np.int64, out=starts[1:])
    return starts
