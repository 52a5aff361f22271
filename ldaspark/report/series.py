"""Shares by period and by group, as the page holds them: in whole hundredths of a percent."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa

from ldaspark.corpus import hashes
from ldaspark.storage.location import Location

_CELLS = 60_000  # topics times periods
_GROUPS = 40
_BATCH_ROWS = 100_000
_NONE = "(none)"

Rows = list[dict[str, Any]]


def over_time(rows: Rows, ids: list[int]) -> dict[str, Any]:
    found = _by_label(rows, "period")
    return _series(found, sorted(found.keys() - {_NONE})[-max(_CELLS // len(ids), 1) :], ids)


def by_group(table: Location, ids: list[int], default_column: str) -> list[dict[str, Any]]:
    """Return each column's largest groups, with each topic's share in all its groups together.

    The table is read twice, a batch at a time, since it may have very many groups.
    """
    sizes: dict[str, Counter[str]] = defaultdict(Counter)
    sums: dict[str, Counter[int]] = defaultdict(Counter)
    for frame in _frames(table, default_column):
        firsts = frame[frame.topic == frame.topic.iloc[0]]
        for column, label, size in zip(
            firsts.group_column, firsts.label, firsts.documents, strict=True
        ):
            sizes[column][label] = size
        weighted = frame.get("document_share", frame["share"]) * frame.documents
        for (column, topic), total in (
            weighted.groupby([frame.group_column, frame.topic]).sum().items()
        ):
            sums[column][topic] += total
    largest = {
        column: sorted(own, key=lambda label: (-own[label], label))[:_GROUPS]
        for column, own in sizes.items()
    }
    rows: dict[str, Rows] = defaultdict(list)
    for frame in _frames(table, default_column):
        for column, labels in largest.items():
            rows[column] += frame[
                (frame.group_column == column) & frame.label.isin(labels)
            ].to_dict("records")
    return [
        _series(_by_label(rows[column], "label"), labels, ids)
        | {
            "column": column,
            "overall": {topic: sums[column][topic] / sizes[column].total() for topic in ids},
            "total": sizes[column].total(),
            "leftOut": len(sizes[column]) - len(labels),
        }
        for column, labels in largest.items()
    ]


def _frames(table: Location, default_column: str) -> Iterator[pd.DataFrame]:
    for file in table.parquet_files():
        for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
            labels = [_NONE if text is None else text for text in hashes.as_texts(batch["group"])]
            frame = pa.table(batch).drop_columns(["group", "name"]).to_pandas().assign(label=labels)
            if len(frame):
                yield (
                    frame if "group_column" in frame else frame.assign(group_column=default_column)
                )


def _by_label(rows: Rows, key: str) -> dict[str, dict[int, dict[str, Any]]]:
    found: dict[str, dict[int, dict[str, Any]]] = {}
    for row in rows:
        found.setdefault(_NONE if row[key] is None else str(row[key]), {})[row["topic"]] = row
    return found


def _size(own: dict[int, dict[str, Any]]) -> int:
    return int(next(iter(own.values()))["documents"])


def _share(row: dict[str, Any]) -> float:
    """Return the share of the average document. Format 1 has only the share of the tokens."""
    return float(row.get("document_share", row["share"]))


def _series(
    found: dict[str, dict[int, dict[str, Any]]], labels: list[str], ids: list[int]
) -> dict[str, Any]:
    def values(row: dict[str, Any]) -> list[int]:
        return [
            round(value * 10_000)
            for value in (_share(row), *(row[end] for end in ("low", "high") if end in row))
        ]

    shares = {
        topic: [values(found[label][topic]) for label in labels]
        for topic in ids
        if labels and topic in found[labels[0]]
    }
    return {
        "labels": labels,
        "documents": [_size(found[label]) for label in labels],
        "shares": shares,
        "leftOut": len(found) - len(labels),
    }
