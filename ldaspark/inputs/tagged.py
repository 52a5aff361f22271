"""Tagged records, as bibliographic databases export them: RIS, PubMed and Web of Science."""

import re
from collections.abc import Iterator, Sequence

from ldaspark.inputs.records import Record

_TAG = re.compile(r"([A-Z][A-Z0-9]{1,3})(?:[ \xa0]{0,2}-(?:[ \xa0]|$)|[ \xa0]|$)")
_FIRST = "TY", "PT", "PMID"
_TEXT = "TI", "T1", "AB", "N2"
_OUTSIDE = "FN", "VR", "EF"  # tags of the file, and not of a record


def opens_so(lines: Sequence[str]) -> bool:
    tags = [found[1] for line in lines if (found := _TAG.match(line.rstrip()))]
    own = [tag for tag in tags if tag not in _OUTSIDE]
    starts = sum(bool(line[:1].strip()) for line in lines)
    return len(own) > 2 and own[0] in _FIRST and len(set(own)) > 2 and len(tags) > starts / 2


def parse(lines: Iterator[str]) -> Iterator[Record]:
    """Give each tag a column. `text` is the title and the abstract."""
    values: dict[str, str] = {}
    tag = ""
    first = None
    for line in lines:
        found = _TAG.match(line.rstrip())
        if not found:
            if tag in values and line.strip():
                values[tag] += f" {line.strip()}"
            continue
        tag = found[1]
        if values and tag in ("ER", first):
            yield _record(values)
            values = {}
        if tag not in ("ER", *_OUTSIDE):
            first = first or tag
            values[tag] = "; ".join(filter(None, [values.get(tag), line[found.end() :].strip()]))
    if values:
        yield _record(values)


def _record(values: dict[str, str]) -> Record:
    # `ID` holds keywords in Web of Science, and must not be taken for the documents' ids.
    columns = {"ID_tag" if tag == "ID" else tag: value for tag, value in values.items()}
    return columns | {"text": "\n".join(values[tag] for tag in _TEXT if tag in values)}
