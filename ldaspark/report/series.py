"""Shares by period and by group, as the page holds them: in whole hundredths of a percent."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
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
    sizes, sums = _totals(_frames(table, default_column))
    largest = {
        column: sorted(own, key=lambda label: (-own[label], label))[:_GROUPS]
        for column, own in sizes.items()
    }
    rows = _rows_of(largest, _frames(table, default_column))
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


def _totals(
    frames: Iterable[pd.DataFrame],
) -> tuple[dict[str, Counter[str]], dict[str, Counter[int]]]:
    """Return, for each column, the documents of each group and the summed weight of each topic."""
    sizes: dict[str, Counter[str]] = defaultdict(Counter)
    sums: dict[str, Counter[int]] = defaultdict(Counter)
    for frame in frames:
        firsts = frame.drop_duplicates(["group_column", "label"])
        for column, label, size in firsts[["group_column", "label", "documents"]].to_numpy():
            sizes[column][label] = size
        weights = frame.get("document_share", frame["share"]) * frame.documents
        by_topic = weights.groupby([frame.group_column, frame.topic]).sum()
        for (column, topic), total in by_topic.items():
            sums[column][topic] += total
    return sizes, sums


def _rows_of(groups: dict[str, list[str]], frames: Iterable[pd.DataFrame]) -> dict[str, Rows]:
    """Return, for each column, the rows of the groups that are listed for it."""
    rows: dict[str, Rows] = defaultdict(list)
    for frame in frames:
        for column, labels in groups.items():
            is_listed = (frame.group_column == column) & frame.label.isin(labels)
            rows[column] += frame[is_listed].to_dict("records")
    return rows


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
