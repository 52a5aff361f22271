"""The documents that the page holds: each topic's most typical ones, and then the model's sample."""

import gzip
import json
from base64 import b64encode
from collections import defaultdict
from typing import Any, NamedTuple

from ldaspark.tables.document_sample import LONGEST
from ldaspark.text import markup

CUT_MARK = " […]"
_TYPICAL = 4  # of each topic

Row = dict[str, Any]


class Library(NamedTuple):
    rows: list[list[Any]]
    typical: dict[int, list[int]]  # each topic's documents, as numbers of rows

    def packed(self) -> str:
        text = json.dumps(self.rows, ensure_ascii=False, separators=(",", ":"))
        return b64encode(gzip.compress(text.encode(errors="replace"), 6, mtime=0)).decode()


def library_of(sample: list[Row], typical: list[Row], most: int) -> Library:
    """Choose up to `most` documents. The typical ones take at most half, unless there is no sample."""
    sampled = {str(row["doc_id"]): row for row in reversed(sample) if row["doc_id"] is not None}
    chosen: list[Row] = []
    numbers: dict[int, list[int]] = defaultdict(list)
    room = (most + 1) // 2 if sample else most
    for row in sorted(typical, key=lambda row: (row["rank"], row["topic"])):
        document = sampled.get(str(row["doc_id"])) or _from_typical(row)
        if len(chosen) < room and row["rank"] <= _TYPICAL and document["text"]:
            numbers[row["topic"]].append(len(chosen))
            chosen.append(document)
    taken = set(map(id, chosen))
    chosen += [row for row in sample if id(row) not in taken][: most - len(chosen)]
    return Library([_as_list(row) for row in chosen], numbers)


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
    return [
        str(row["doc_id"])[:200],
        markup.readable(row["text"]) + CUT_MARK * (len(row["text"]) >= LONGEST),
        row["date"],
        row["period"] and str(row["period"]),
        row["groups"],
        [topic for _, topic in mixture],
        [round(weight * 100) for weight, _ in mixture],
    ]
