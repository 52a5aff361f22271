"""The documents that the page holds: those of emerging themes, typical ones, and then the sample."""

import gzip
import json
import re
from base64 import b64encode
from collections import defaultdict
from itertools import pairwise
from typing import Any, NamedTuple

from ldaspark.report.word_forms import word_forms
from ldaspark.tables.document_sample import LONGEST
from ldaspark.text import markup
from ldaspark.text.rules import TextRules

CUT_MARK = " […]"
_TYPICAL = 4  # of each topic
_IDLE_DIGITS = re.compile(r"(?:[ T]00:00:00(?:\.0+)?|(?<=:\d\d)\.0+)(?=Z?\Z)Z?")

Row = dict[str, Any]


class Library(NamedTuple):
    rows: list[list[Any]]
    typical: dict[int, list[int]]  # each topic's documents, as numbers of rows
    of_themes: list[list[int]]  # likewise
    forms: list[list[str]]

    def packed(self) -> str:
        text = json.dumps([self.rows, self.forms], ensure_ascii=False, separators=(",", ":"))
        return b64encode(gzip.compress(text.encode(errors="replace"), 6, mtime=0)).decode()


def library_of(
    sample: list[Row], typical: list[Row], themes: list[Row], most: int, rules: TextRules
) -> Library:
    """Choose up to `most` documents. The typical ones take at most half, unless there is no sample."""
    sampled = {str(row["doc_id"]): row for row in reversed(sample) if row["doc_id"] is not None}
    chosen: list[Row] = []
    numbers: dict[int, int] = {}

    def number_of(row: Row) -> int:
        if id(row) not in numbers:
            numbers[id(row)] = len(chosen)
            chosen.append(row)
        return numbers[id(row)]

    of_topics: dict[int, list[int]] = defaultdict(list)
    room = (most + 1) // 2 if sample else most
    for row in sorted(typical, key=lambda row: (row["rank"], row["topic"])):
        document = sampled.get(str(row["doc_id"])) or _from_typical(row)
        if len(chosen) < room and row["rank"] <= _TYPICAL and document["text"]:
            of_topics[row["topic"]].append(number_of(document))

    for_a_theme = (most - len(chosen)) // max(len(themes), 1)
    of_themes = []
    for theme in themes:
        held = [sampled[name] for name in map(str, theme.get("doc_ids", [])) if name in sampled]
        of_themes.append([number_of(row) for row in held[:for_a_theme]])

    chosen += [row for row in sample if id(row) not in numbers][: most - len(chosen)]
    rows = [_as_list(row) for row in chosen]
    return Library(rows, of_topics, of_themes, word_forms((row[1] for row in rows), rules))


def _from_typical(row: Row) -> Row:
    """Make do with the passage that `typical_documents` has, or in format 1 with the excerpt."""
    column, stored = ("passage", 2000) if "passage" in row else ("excerpt", 400)
    text = row[column] or ""
    return {
        "doc_id": row["doc_id"],
        "text": text + CUT_MARK * (len(text) >= stored),
        "date": None,
        "period": None,
        "groups": [],
        "topics": [row["topic"]],
        "weights": [row["weight"]],
    }


def _as_list(row: Row) -> list[Any]:
    """Ids become text here, since JavaScript would round a long number. Weights become percents."""
    mixture = sorted(zip(row["weights"], row["topics"], strict=True), reverse=True)
    text, passages = _with_passages(row["text"], row.get("passages") or [])
    return [
        str(row["doc_id"])[:200],
        text + CUT_MARK * (len(row["text"]) >= LONGEST),
        _date(row),
        row["period"] and str(row["period"]),
        row["groups"],
        [topic for _, topic in mixture],
        [round(weight * 100) for weight, _ in mixture],
        row.get("language"),
        passages,
    ]


def _date(row: Row) -> str | None:
    """Return a date that sorts as text, without a time of midnight or a fraction of a second."""
    written = str(row["time"].replace(microsecond=0)) if row.get("time") else row["date"]
    return _IDLE_DIGITS.sub("", written) if written else None


def _with_passages(text: str, passages: list[Row]) -> tuple[str, list[tuple[int, int | None]]]:
    """Return the text for a reader, and each passage's length in it with its topic."""
    if len(passages) < 2:
        return markup.readable(text), []
    bounds = pairwise([0, *(each["end"] for each in passages)])
    # The bars keep the spaces at a passage's ends.
    pieces = [markup.readable(f"|{text[start:end]}|")[1:-1] for start, end in bounds]
    lengths = [(len(piece), each["topic"]) for piece, each in zip(pieces, passages, strict=True)]
    return "".join(pieces), lengths
