"""The dates in the names of runs. Only the spellings that the manual shows count, with a whole year."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_TIME = r"(?:[-_.t]?(?P<hour>[01]\d|2[0-3])(?:[-_.h]?(?P<minute>[0-5]\d)(?:[-_.m]?(?P<second>[0-5]\d))?)?z?)?"
_YEAR_FIRST, _PACKED, _DAY_FIRST, _WEEK = (
    re.compile(rf"(?<![^\W_]){pattern}(?![^\W_])", re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}[-_.](?P<month>\d\d)[-_.](?P<day>\d\d){_TIME}",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d){_TIME}",
        rf"(?P<day>\d\d)[-_.](?P<month>\d\d)[-_.]{_YEAR}{_TIME}",
        rf"{_YEAR}-?w(?P<week>\d\d)",
    )
)
_FURTHEST_AHEAD = timedelta(days=366)  # of the run itself, for digits that may be a serial number
_SAME_NIGHT = timedelta(days=3)


def date_in(name: str, finished: datetime) -> datetime | None:
    """Return the moment that a run's name states, or None if it may mean something else."""
    for pattern in (_YEAR_FIRST, _PACKED, _DAY_FIRST, _WEEK):
        if not (found := pattern.search(name)):
            continue
        fields = {key: int(value) for key, value in found.groupdict().items() if value}
        moment = _moment(fields)
        if moment and pattern is _PACKED and moment > finished + _FURTHEST_AHEAD:
            return None
        if moment and pattern is _DAY_FIRST and abs(moment - finished) > _SAME_NIGHT:
            month_first = _moment(fields | {"month": fields["day"], "day": fields["month"]})
            return None if month_first and abs(month_first - finished) <= _SAME_NIGHT else moment
        return moment
    return None


def _moment(fields: dict[str, int]) -> datetime | None:
    with suppress(ValueError):
        if "week" in fields:
            return datetime.fromisocalendar(fields["year"], fields["week"], 1).replace(tzinfo=UTC)
        hour, minute, second = (fields.get(key, 0) for key in ("hour", "minute", "second"))
        return datetime(
            fields["year"], fields["month"], fields["day"], hour, minute, second, tzinfo=UTC
        )
    return None
