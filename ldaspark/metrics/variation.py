"""Variation of information between two assignments of the same tokens."""

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.offsets import Integers


def shared_tokens(
    ours: NDArray[np.int64], theirs: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the positions of the keys that two lists share. A key's n-th copies are paired."""
    our_order = np.argsort(ours, kind="stable")
    their_order = np.argsort(theirs, kind="stable")
    ours = ours[our_order]
    theirs = theirs[their_order]
    copy = np.arange(len(ours)) - np.searchsorted(ours, ours)
    partner = np.searchsorted(theirs, ours) + copy
    found = partner < np.searchsorted(theirs, ours, "right")
    return our_order[found], their_order[partner[found]]


def _entropy(counts: Integers) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum()) + 0.0


def variation(table: NDArray[np.int64]) -> dict[str, float]:
    """Return the variation of information and its parts in bits, from a K x K′ table of token counts."""
    first = _entropy(table.sum(axis=1))
    second = _entropy(table.sum(axis=0))
    joint = _entropy(table)
    given_second, given_first = (max(round(joint - one, 12), 0.0) for one in (second, first))
    return {
        "variation_of_information": given_second + given_first,
        "entropy_first": first,
        "entropy_second": second,
        "entropy_first_given_second": given_second,
        "entropy_second_given_first": given_first,
        "mutual_information": max(first - given_second, 0.0),
    }
