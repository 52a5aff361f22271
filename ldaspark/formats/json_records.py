"""JSON Lines, and JSON arrays of objects."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

from ldaspark.errors import InputError
from ldaspark.formats.records import SKIPPED, Flaw, Record, broken

_DECODER = json.JSONDecoder(strict=False)  # people leave tabs in strings


def parse_lines(lines: Iterator[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            yield Flaw(SKIPPED)
            continue
        try:
            yield _record(_DECODER.decode(line), number)
        except (ValueError, RecursionError):
            yield broken(number, "not one JSON object", line)


def parse(lines: Iterator[str]) -> Iterator[Record]:
    """A `.json` file holds either one array or one object a line."""
    opening = []
    for line in lines:
        opening.append(line)
        if line.strip():
            break
    if not "".join(opening).lstrip().startswith("["):
        yield from parse_lines(chain(opening, lines))
        return
    text = "".join(chain(opening, lines))
    try:
        yield from (_record(value, 0) for value in _DECODER.decode(text))
    except json.JSONDecodeError as error:
        near = text[max(error.pos - 40, 0) : error.pos + 40]
        raise InputError(
            f"the array breaks at line {error.lineno}, near {near!r}. Mend it."
        ) from None


def _record(value: Any, line: int) -> Record:
    if not isinstance(value, dict):
        return broken(line, "not a JSON object", json.dumps(value))
    return dict(_flattened(value, ""))


def _flattened(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def spark_type(value: Any) -> str:
    if isinstance(value, int) and not isinstance(value, bool):
        return "bigint" if abs(value) < 2**63 else "string"
    return {bool: "boolean", float: "double", list: "array<string>"}.get(type(value), "string")


def common_type(kinds: set[str]) -> str:
    """The type of a column whose values have these types."""
    if len(kinds) == 1:
        return next(iter(kinds))
    return "double" if kinds == {"bigint", "double"} else "string"


def as_type(value: Any, kind: str) -> Any:
    if value is None or kind in ("bigint", "boolean"):
        return value
    if kind == "double":
        return float(value)
    if kind == "array<string>":
        return [as_type(item, "string") for item in value]
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # JSON can hold half of a surrogate pair, as in a tweet cut short; UTF-8 cannot.
    return text if text.isascii() else text.encode(errors="replace").decode()
