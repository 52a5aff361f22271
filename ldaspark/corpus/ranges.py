"""A column of many numbers, such as ages, as a few ranges."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ldaspark.inputs.records import MISSING

# A code, such as 012, is not written as a number is.
_NUMBER = r"^-?(0|[1-9]\d{0,14})(\.\d+)?$"


def may_hold_numbers(kind: pa.DataType) -> bool:
    return any(
        test(kind)
        for test in (
            pa.types.is_integer,
            pa.types.is_floating,
            pa.types.is_decimal,
            pa.types.is_string,
        )
    )


def numbers_in(values: pa.Array) -> tuple[NDArray[np.float64], bool]:
    """Return the values with NaN for all that is no number, and whether those are only blanks."""
    is_numeric = True
    if values.type == pa.string():
        values = pc.utf8_trim_whitespace(values)
        is_number = pc.match_substring_regex(values, _NUMBER)
        is_blank = pc.is_in(values, pa.array(["", *MISSING]))
        is_numeric = pc.all(pc.or_(is_number, is_blank)).as_py() is not False
        values = pc.if_else(is_number, values, None)
    return values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False), is_numeric


def bounds_for(sample: NDArray[np.float64], count: int) -> list[float]:
    """Return round bounds that cut the numbers into up to `count` ranges of about equal size."""
    quantiles = np.quantile(sample, np.arange(1, count) / count, method="higher")
    for digits in (2, 3, 15):
        bounds = sorted({float(f"{each:.{digits}g}") for each in quantiles})
        if len(bounds) == len(set(quantiles)):
            break
    return [bound for bound in bounds if bound > sample.min()] or [float(np.unique(sample)[1])]


def ranges_of(values: pa.Array, bounds: Sequence[float]) -> pa.Array:
    numbers, _ = numbers_in(values)
    shown = [f"{bound:.15g}" for bound in bounds]
    names = [
        f"below {shown[0]}",
        *(f"{low} to under {high}" for low, high in pairwise(shown)),
        f"{shown[-1]} or more",
    ]
    return pa.array(names).take(
        pa.array(np.searchsorted(bounds, numbers, "right"), mask=np.isnan(numbers))
    )
