"""Dates as spreadsheets, mail and APIs write them. Only the date as written counts: no zone moves it."""

import logging
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from ldaspark.errors import InputError
from ldaspark.inputs.month_names import in_english
from ldaspark.inputs.records import MISSING

log = logging.getLogger(__name__)

DAY_FIRST = "day-first"
MONTH_FIRST = "month-first"
_ISO = re.compile(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?|(\d\d)(\d\d))?(?:[ T]+(\d\d?)(?::|$|\d\d).*)?")
_NUMBER = re.compile(r"\d+(\.\d+)?")
_NUMERIC = re.compile(r"(?<![\d:/.-])(\d\d?)([/.\- ]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_WHOLE_NUMBER = re.compile(r"^(\d+)[.,]0+$")  # as a column of numbers with gaps is saved
_DOTTED_TIME = re.compile(
    r"(?<=\S[ T])(?:klo |kl\.? |um )?([012]?\d)[.h]([0-5]\d)(?:\.[0-5]\d)?(?: ?uhr)?"
    r"(?= ?[ap]\.?m\.?$|$|Z| ?[+-]\d)",
    re.IGNORECASE,
)
_QUARTER = re.compile(r"(\d{4})[ -]?Q([1-4])|Q([1-4])[ -]?(\d{4})", re.IGNORECASE)
_PROBES = datetime(1904, 1, 1), datetime(1908, 3, 1)  # what a parser fills gaps from
_EPOCH = datetime(1970, 1, 1)
_EXCELS_EPOCH = datetime(1899, 12, 30)


class Clues(NamedTuple):
    """What some values of the column say about how it is written. Texts are examples."""

    given: int = 0
    unread: int = 0
    no_date: str | None = None
    day_first: str | None = None  # it can be read no other way
    month_first: str | None = None
    either: str | None = None  # it is one date one way, and another the other


def merge_clues(parts: Sequence[Clues]) -> Clues:
    given, unread, *examples = zip(Clues(), *parts, strict=True)
    least = (min(filter(None, texts), default=None) for texts in examples)
    return Clues(sum(given), sum(unread), *least)


def clues_of(values: pa.Array, written: str | None, languages: tuple[str, ...] = ()) -> Clues:
    if pa.types.is_temporal(values.type):
        return Clues(len(values) - values.null_count)
    parts = []
    for text, count in zip(*_texts(values).drop_null().value_counts().flatten(), strict=True):
        if (text := text.as_py()) and text not in MISSING:
            day, month = (
                _read(text, written or order, languages) for order in (DAY_FIRST, MONTH_FIRST)
            )
            cases = (
                not (day or month),
                day and not month,
                month and not day,
                day and month and day != month,
            )
            parts.append(
                Clues(
                    count.as_py(),
                    count.as_py() * cases[0],
                    *(text if case else None for case in cases),
                )
            )
    return merge_clues(parts)


def decide(found: Clues, written: str | None, column: str) -> str:
    """Decide how to read the whole column, or refuse if its values do not show."""
    flag = f"--date-column {column!r}"
    cure = "Add --date-format day-first, month-first, or a pattern such as %d/%m/%Y."
    if found.day_first and found.month_first:
        raise InputError(
            f"{flag} has the day first in {found.day_first!r} and the month first in"
            f" {found.month_first!r}. Mend the file, or choose one with --date-format."
        )
    if found.either and not (found.day_first or found.month_first):
        raise InputError(
            f"{flag} does not show whether {found.either!r} starts with a day or a month. {cure}"
        )
    message = f"{found.unread:,} values of {flag} are not dates, such as {found.no_date!r}."
    if found.unread > found.given / 2:
        raise InputError(f"{message} Describe them with --date-format, or use --group-column.")
    if found.unread:
        log.warning("%s They count under a null period.", message)
    return written or (DAY_FIRST if found.day_first else MONTH_FIRST)


def period_type(period: str) -> pa.DataType:
    return pa.timestamp("us") if period == "hour" else pa.date32()


def periods_of(
    values: pa.Array, written: str, period: str, languages: tuple[str, ...] = ()
) -> pa.Array:
    """Return the start of each value's period, or null where the value is no date."""
    if not pa.types.is_temporal(values.type):
        coded = _texts(values).dictionary_encode()
        times = [_read(text, written, languages) for text in coded.dictionary.to_pylist()]
        values = pa.array(times, pa.timestamp("us")).take(coded.indices)
    elif getattr(values.type, "tz", None):
        values = _local_times(values)
    return pc.floor_temporal(values.cast(pa.timestamp("us")), unit=period).cast(period_type(period))


def _local_times(instants: pa.Array) -> pa.Array:
    """Apply a fixed offset by hand, since pyarrow 15 looks for it among the named zones."""
    zone = "+00:00" if instants.type.tz == "UTC" else instants.type.tz
    if zone[0] not in "+-":
        return pc.local_timestamp(instants)
    offset = datetime.strptime(zone, "%z").utcoffset()
    return pc.add(instants.cast(pa.timestamp("us")), pa.scalar(offset, pa.duration("us")))


def _texts(values: pa.Array) -> pa.Array:
    if pa.types.is_nested(values.type):
        raise InputError(f"--date-column holds {values.type}, not dates. Name another column.")
    if pa.types.is_floating(values.type):  # Arrow would write a large one with an exponent
        values = pc.if_else(pc.less(pc.abs(values), 9e18), values, None).cast(
            pa.int64(), safe=False
        )
    return pc.utf8_trim_whitespace(values.cast(pa.string()))


def _read(text: str, written: str, languages: tuple[str, ...]) -> datetime | None:
    with suppress(ValueError, OverflowError, ArithmeticError):
        if "%" in written:
            return datetime.strptime(text, written).replace(tzinfo=None)
        text = unicodedata.normalize("NFKC", text)
        text = _DOTTED_TIME.sub(r"\1:\2", _WHOLE_NUMBER.sub(r"\1", text))
        text = in_english(text[:100], languages)
        if iso := _ISO.fullmatch(text):
            year, month, day, packed_month, packed_day, hour = iso.groups()
            hours = (
                int(hour or 0) % 12 + 12 * ("p" in text.lower())
                if text[-1] in "mM"
                else int(hour or 0)
            )
            return datetime(
                int(year), int(month or packed_month or 1), int(day or packed_day or 1), hours % 24
            )
        if quarter := _QUARTER.fullmatch(text):
            return datetime(int(quarter[1] or quarter[4]), int(quarter[2] or quarter[3]) * 3 - 2, 1)
        if _NUMBER.fullmatch(text) and len(text) != 14:
            return _from_number(float(text))
        # The parser is slow, and minutes and seconds would make every value a new one.
        return _parsed(
            re.sub(
                r"(?<=\d):\d\d(:\d\d([.,]\d+)?)?|\(.*\)$",
                lambda part: ":00" * (part[0][0] == ":"),
                text[:100],
            ),
            written,
        )
    return None


def _from_number(number: float) -> datetime | None:
    """Read a number as a month such as 202601, as Excel's count of days, or as Unix time in any unit."""
    if 190001 <= number <= 210012:
        return datetime(int(number) // 100, int(number) % 100, 1)
    if 20_000 <= number < 80_000:
        return _EXCELS_EPOCH + timedelta(days=number, seconds=0.5)
    seconds = (number / unit for unit in (1, 1e3, 1e6, 1e9))
    return next((_EPOCH + timedelta(seconds=each) for each in seconds if 1e8 <= each < 1e10), None)


@lru_cache(maxsize=100_000)
def _parsed(text: str, order: str) -> datetime | None:
    if numeric := _NUMERIC.search(text):  # left to itself, the parser swaps what does not fit
        first, _, second, year = numeric.groups()
        day, month = (first, second) if order == DAY_FIRST else (second, first)
        year = year if len(year) == 4 else str(datetime.strptime(year, "%y").year)
        text = f"{year}-{int(month):02d}-{int(day):02d} {text[: numeric.start()]} {text[numeric.end() :]}"
        datetime(int(year), int(month), int(day))
    one, other = (parser.parse(text, default=probe, ignoretz=True) for probe in _PROBES)
    return one if one == other else None  # otherwise it lacks a year or a month
