"""Shares by period and by group, as the page holds them: in whole hundredths of a percent."""

from typing import Any

_CELLS = 60_000  # topics times periods
_GROUPS = 40
_NONE = "(none)"

Rows = list[dict[str, Any]]


def over_time(rows: Rows, ids: list[int]) -> dict[str, Any]:
    found = _by_label(rows, "period")
    return _series(found, sorted(found.keys() - {_NONE})[-max(_CELLS // len(ids), 1) :], ids)


def by_group(rows: Rows, ids: list[int]) -> dict[str, Any]:
    """With each topic's share in all groups together."""
    found = _by_label(rows, "group")
    sizes = {label: _size(own) for label, own in found.items()}
    overall = dict.fromkeys(ids, 0.0)
    total = sum(sizes.values())
    for row in rows:
        if row["topic"] in overall:
            overall[row["topic"]] += _share(row) * row["documents"] / total
    largest = sorted(found, key=lambda label: (-sizes[label], label))[:_GROUPS]
    return _series(found, largest, ids) | {"overall": overall, "total": total}


def _by_label(rows: Rows, key: str) -> dict[str, dict[int, dict[str, Any]]]:
    found: dict[str, dict[int, dict[str, Any]]] = {}
    for row in rows:
        found.setdefault(_NONE if row[key] is None else str(row[key]), {})[row["topic"]] = row
    return found


def _size(own: dict[int, dict[str, Any]]) -> int:
    return int(next(iter(own.values()))["documents"])


def _share(row: dict[str, Any]) -> float:
    """Format 1 has only the share of the tokens."""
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
