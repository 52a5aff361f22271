"""The dates in the names of runs, however they are spelt."""

import re
from contextlib import suppress
from datetime import UTC, datetime

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_GAP = "[-_.]"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_SHORT_YEAR = r"(?P<short_year>\d\d)"
_MONTH_NAME = rf"(?P<month_name>{'|'.join(_MONTHS)})[a-z]*"
_TIME = (
    r"(?:[-_.t]*(?:[a-z]+=)?(?P<hour>[01]\d|2[0-3])"
    r"(?:[-_.h]?(?P<minute>[0-5]\d)(?:[-_.m]?(?P<second>[0-5]\d))?)?)?"
)
_DAY_AND_MONTH = {"day-first": ("day", "month"), "month-first": ("month", "day")}
_NEAR_YEARS = 10  # of the run itself, for digits that may be a mere serial number

# Only these differ in how they read a name such as 01-02-26.
FIELD_ORDERS = "year-first", "day-first", "month-first"


def date_in(name: str, field_order: str, finished: datetime) -> tuple[datetime, bool] | None:
    """Return the moment that a run's name states, and whether it states the time of day too."""
    for pattern in _patterns(field_order):
        for found in re.finditer(rf"(?<!\d){pattern}(?!\d)", name.lower()):
            fields = {key: value for key, value in found.groupdict().items() if value}
            with suppress(ValueError):
                moment = _moment(fields)
                is_near = abs(moment.year - finished.year) <= _NEAR_YEARS
                if is_near or ("year" in fields and not found[0].isdecimal()) or len(found[0]) == 8:
                    return moment, bool(fields.keys() & {"hour", "unix"})
    return None


def _patterns(field_order: str) -> list[str]:
    """Return the patterns to try, the most telling first."""
    day = r"(?P<day>\d\d?)"
    if field_order == "year-first":
        uncertain = _numeric([_SHORT_YEAR, "month", "day"])
    else:
        start = _DAY_AND_MONTH[field_order]
        uncertain = [*_numeric([*start, _YEAR]), *_numeric([*start, _SHORT_YEAR])]
    return [
        *_numeric([_YEAR, "month", "day"]),
        rf"{_YEAR}{_GAP}?{_MONTH_NAME}{_GAP}?{day}{_TIME}",
        rf"{day}{_GAP}?{_MONTH_NAME}{_GAP}?{_YEAR}{_TIME}",
        rf"{_MONTH_NAME}{_GAP}?{day}{_GAP}?{_YEAR}{_TIME}",
        rf"{day}{_GAP}?{_MONTH_NAME}{_GAP}?{_SHORT_YEAR}",
        rf"{_YEAR}{_GAP}?(?P<month>\d\d)(?!{_GAP}\d)",
        *uncertain,
        rf"{_YEAR}{_GAP}?w(?P<week>\d\d?)",
        rf"{_YEAR}{_GAP}?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4]){_GAP}?{_YEAR}",
        rf"{_YEAR}{_GAP}?{_MONTH_NAME}",
        rf"{_MONTH_NAME}{_GAP}?{_YEAR}",
        rf"(?<!\d{_GAP})(?P<month>\d\d){_GAP}{_YEAR}",
        r"(?P<unix>1\d{9})(?:\d{3})?",
    ]


def _numeric(fields: list[str]) -> list[str]:
    """Return patterns for these fields in this order: with gaps between them, and packed."""
    return [
        gap.join(rf"(?P<{field}>{digits})" if field.isalpha() else field for field in fields)
        + _TIME
        for gap, digits in [(_GAP, r"\d\d?"), ("", r"\d\d")]
    ]


def _moment(fields: dict[str, str]) -> datetime:
    numbers = {key: int(value) for key, value in fields.items() if value.isdecimal()}
    if "unix" in numbers:
        return datetime.fromtimestamp(numbers["unix"], UTC)
    year = numbers.get("year") or 2000 + numbers["short_year"]
    if "week" in numbers:
        return datetime.fromisocalendar(year, numbers["week"], 1).replace(tzinfo=UTC)
    if "month_name" in fields:
        month = _MONTHS.index(fields["month_name"]) + 1
    else:
        month = numbers["month"] if "month" in numbers else 3 * numbers["quarter"] - 2
    hour, minute, second = (numbers.get(key, 0) for key in ("hour", "minute", "second"))
    return datetime(year, month, numbers.get("day", 1), hour, minute, second, tzinfo=UTC)
