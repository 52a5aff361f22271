"""Tagged records, as bibliographic databases export them: RIS, PubMed and Web of Science."""

import re
from collections.abc import Iterator, Sequence

from ldaspark.errors import InputError
from ldaspark.inputs.records import Record

# Each format writes its tags in its own way, and is known by the tag that its records start with.
_STYLES = {
    "TY": re.compile(r"([A-Z][A-Z0-9])(?:[ \xa0]{1,2}-(?:[ \xa0]|$)|(?<=ER)$)"),  # RIS
    "PMID": re.compile(r"(?=.{4}-)([A-Z]{2,4}) *-(?: |$)"),  # PubMed
    "PT": re.compile(r"([A-Z][A-Z0-9])(?: |$)"),  # Web of Science
}
_TEXT = "TI", "T1", "AB", "N2"
_OUTSIDE = "FN", "VR", "EF"  # tags of the file, and not of a record


def opens_so(lines: Sequence[str]) -> bool:
    first = next(filter(None, map(_first_tag, lines)), None)
    if not first:
        return False
    tags = [found[1] for line in lines if (found := _STYLES[first].match(line.rstrip()))]
    own = [tag for tag in tags if tag not in _OUTSIDE]
    starts = sum(bool(line[:1].strip()) for line in lines)
    return own[0] == first and len(set(own)) > 2 and len(tags) > starts / 2


def _first_tag(line: str) -> str | None:
    found = (
        tag for tag, style in _STYLES.items() if (match := style.match(line)) and match[1] == tag
    )
    return next(found, None)


def parse(lines: Iterator[str]) -> Iterator[Record]:
    """Give each tag a column. `text` is the title and the abstract."""
    values: dict[str, str] = {}
    tag = ""
    first = None
    for line in lines:
        if not (first := first or _first_tag(line)):
            continue
        found = _STYLES[first].match(line.rstrip())
        if not found:
            if tag in values and line.strip():
                values[tag] += f" {line.strip()}"
            continue
        tag = found[1]
        if values and tag in ("ER", first):
            yield _record(values)
            values = {}
        if tag not in ("ER", *_OUTSIDE):
            values[tag] = "; ".join(filter(None, [values.get(tag), line[found.end() :].strip()]))
    if not first:
        raise InputError(
            "no record starts in it, as with `TY  - `, `PMID- ` or `PT `. See --format."
        )
    if values:
        yield _record(values)


def _record(values: dict[str, str]) -> Record:
    # `ID` holds keywords in Web of Science, and must not be taken for the documents' ids.
    columns = {"ID_tag" if tag == "ID" else tag: value for tag, value in values.items()}
    return columns | {"text": "\n".join(values[tag] for tag in _TEXT if tag in values)}
