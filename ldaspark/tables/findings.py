"""The trends, peaks and group differences that stand out, after all the comparisons made."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ldaspark.corpus import hashes
from ldaspark.metrics import effects
from ldaspark.metrics.effects import Moments
from ldaspark.model.trained_model import TrainedModel
from ldaspark.tables.shares import Sums, moments_of

_LEVEL = 0.05
_MOST = 2000
_LEAST_DOCUMENTS = 5


class Finding(NamedTuple):
    p_value: float
    size: float  # less than zero, so that the largest difference sorts first
    kind: str
    position: int
    key: int
    period: Any
    group: str | None
    documents: int
    document_share: float
    baseline: float


class Found(NamedTuple):
    tests: int
    best: list[Finding]


def merge(parts: Sequence[Found]) -> Found:
    best = sorted((each for part in parts for each in part.best), key=lambda each: each[:5])
    return Found(sum(part.tests for part in parts), best[:_MOST])


def search(sums: Sums, overall: Moments, model: TrainedModel) -> Iterator[Found]:
    """Each value against all other documents; and for periods, a line through them."""
    shown = model.shown
    is_group = sums.by == "group"
    values: list[Any] = hashes.as_bytes(sums.values) if is_group else sums.values.to_pylist()
    named = [row for row, value in enumerate(values) if value is not None]
    for row in named:
        own = sums.moments(row)
        if _LEAST_DOCUMENTS <= own.count <= overall.count - _LEAST_DOCUMENTS:
            rest = (overall.mean * overall.count - own.mean * own.count) / (
                overall.count - own.count
            )
            where = (
                (None, values[row].decode(errors="replace")) if is_group else (values[row], None)
            )
            p_values = effects.difference(own, overall)
            yield _found(
                sums.by, (int(sums.keys[row]), *where, own.count), p_values, own.mean, rest, shown
            )
    if not is_group and len(named) > 1:
        named.sort(key=values.__getitem__)
        times = np.array([(values[row] - values[named[0]]).total_seconds() for row in named])
        counts = sums.documents[named]
        third = -(-len(named) // 3)
        early, late = (
            moments_of(int(sums.documents[rows].sum()), sums.sums[rows].sum(axis=0)).mean
            for rows in (named[:third], named[-third:])
        )
        p_values = effects.trend(times, [sums.moments(row) for row in named])
        yield _found("trend", (0, None, None, int(counts.sum())), p_values, late, early, shown)


def _found(
    kind: str, where: tuple[Any, ...], p_values: Any, shares: Any, baselines: Any, shown: Any
) -> Found:
    positions = np.flatnonzero(shown & (p_values < _LEVEL / shown.sum())).tolist()
    best = [
        Finding(
            p_values[k], -abs(shares[k] - baselines[k]), kind, k, *where, shares[k], baselines[k]
        )  # type: ignore[call-arg]
        for k in positions
    ]
    return Found(int(shown.sum()), best)


def table(found: Found, model: TrainedModel, period_type: pa.DataType) -> pa.Table:
    """The largest difference first."""
    adjusted = effects.adjusted(np.array([each.p_value for each in found.best]), found.tests)
    rows = [
        each._asdict()
        | {
            "topic": model.topic_ids[each.position],
            "name": model.names[each.position],
            "difference": each.document_share - each.baseline,
            "adjusted_p_value": p_value,
        }
        for each, p_value in sorted(
            zip(found.best, adjusted, strict=True), key=lambda pair: pair[0][1:5]
        )
        if p_value <= _LEVEL
    ]
    fields = {
        "kind": pa.string(),
        "topic": pa.int32(),
        "name": pa.string(),
        "period": period_type,
        "group": pa.string(),
        "documents": pa.int64(),
        **dict.fromkeys(
            ["document_share", "baseline", "difference", "p_value", "adjusted_p_value"],
            pa.float64(),
        ),
    }
    return pa.Table.from_pylist(rows, pa.schema(fields))
