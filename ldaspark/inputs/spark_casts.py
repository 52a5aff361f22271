"""Text to numbers, dates and truth values, as Spark's `try_cast` reads it."""

import re
from contextlib import suppress
from decimal import ROUND_HALF_UP, Context, Decimal, DecimalException

import numpy as np

_BLANKS = "".join(map(chr, range(0x21)))
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,9})?")
_DATE = re.compile(r"([+-]?\d{4,7})(?:-(\d\d?)(?:-(\d\d?)(?:[ T].*)?)?)?", re.ASCII | re.DOTALL)
_TRUTHS = dict.fromkeys(["t", "true", "y", "yes", "1"], True) | dict.fromkeys(
    ["f", "false", "n", "no", "0"], False
)


def to_number(text: str) -> Decimal | None:
    """Return a decimal of 38 digits, of which 12 are after the point."""
    if _NUMBER.fullmatch(text := text.strip(_BLANKS)):
        with suppress(DecimalException):
            return Decimal(text).quantize(Decimal("1e-12"), ROUND_HALF_UP, Context(38))
    return None


def to_days(text: str) -> int | None:
    """Return a date as its days since 1970, since Python's dates end sooner than Spark's."""
    if found := _DATE.fullmatch(text.strip(_BLANKS + "\x7f")):
        year, month, day = (int(part or 1) for part in found.groups())
        with suppress(ValueError):
            days = int(np.datetime64(f"{year:04d}-{month:02d}-{day:02d}").astype(np.int64))
            return days if abs(days) < 2**31 else None
    return None


def to_truth(text: str) -> bool | None:
    return _TRUTHS.get(text.strip(_BLANKS + "\x7f").lower())
