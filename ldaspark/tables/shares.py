"""Topics' shares by period, by group and by both."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ldaspark.metrics import effects
from ldaspark.metrics.effects import Moments
from ldaspark.model.inheritance import REBUILT, Inheritance
from ldaspark.settings import TableSettings
from ldaspark.tables import forgetting
from ldaspark.tables.forgetting import Redaction
from ldaspark.tables.sums import Totals, moments_of
from ldaspark.tables.table import RowTable

_CELLS = 1 << 17  # of a table of rows


class _Shares(RowTable[Totals]):
    by_group: ClassVar[bool] = False
    by_period: ClassVar[bool] = False

    @classmethod
    def inheritance(cls) -> Inheritance:
        return Inheritance.always(REBUILT)

    @classmethod
    def redactions(cls) -> Sequence[Redaction]:
        return [forgetting.GROUPS, forgetting.NAMES]

    @classmethod
    def is_wanted(cls, settings: TableSettings) -> bool:
        has_groups = settings.group_column or not cls.by_group
        return bool(has_groups and (settings.date_column or not cls.by_period))

    def schema(self) -> pa.Schema:
        fields = {"group": self.context.group_type} if self.by_group else {}
        fields |= {"period": self.context.period_type} if self.by_period else {}
        fields |= {
            "topic": pa.int32(),
            "share": pa.float64(),
            "documents": pa.int64(),
            "name": pa.string(),
        }
        fields |= dict.fromkeys(["document_share", "low", "high", "hidden_share"], pa.float64())
        return pa.schema(fields | ({"group_column": pa.string()} if self.by_group else {}))

    def rows(self, part: Totals) -> Iterator[pa.Table]:
        """`share` is of the tokens, and in `document_share` each document counts once."""
        sums, overall = part
        if (bool(sums.by.group_column), sums.by.by_period) != (self.by_group, self.by_period):
            return
        shown = np.flatnonzero(self.model.shown)
        step = max(_CELLS // self.model.n_topics, 1)
        order = np.arange(len(sums.keys))
        if not any(map(pa.types.is_nested, sums.values.schema.types)):
            ascending = [(name, "ascending") for name in sums.by.fields]
            order = pc.sort_indices(sums.values, ascending).to_numpy().astype(np.int64)
        retired = sums.retired_by_row()
        tokens = sums.sums[:, 0].sum(axis=1)
        hidden_tokens = sums.sums[:, 0, ~self.model.shown].sum(axis=1)
        for row, topics in retired.items():
            tokens[row] += sum(each.sums[0] for each in topics)
            hidden_tokens[row] += sum(each.sums[0] for each in topics if each.name is None)
        tokens = np.maximum(tokens, 1)

        def table(
            rows: NDArray[np.int64],
            ids: pa.Array,
            names: pa.Array,
            own_tokens: NDArray[np.int64],
            spans: NDArray[np.float64],
        ) -> pa.Table:
            columns = [
                *sums.values.take(rows).columns,
                ids,
                own_tokens / tokens[rows],
                sums.documents[rows],
                names,
                *np.ascontiguousarray(spans.T),
                hidden_tokens[rows] / tokens[rows],
            ]
            if sums.by.group_column:
                columns.append(pa.repeat(sums.by.group_column, len(rows)))
            return pa.table(columns, schema=self.schema())

        for first in range(0, len(order), step):
            rows = order[first : first + step]
            spans = [_span(sums.moments([row]), overall)[shown] for row in rows.tolist()]
            positions = np.tile(shown, len(rows))
            yield table(
                np.repeat(rows, len(shown)),
                pa.array(self.model.topic_ids, pa.int32()).take(positions),
                pa.array(self.model.names, pa.string()).take(positions),
                sums.sums[rows, 0][:, shown].ravel(),
                np.concatenate(spans),
            )

        # A retired topic keeps its rows, wherever it had any weight.
        cells = [
            (row, each) for row in order.tolist() for each in retired.get(row, ()) if each.name
        ]
        if cells:
            moments = [
                moments_of(int(sums.documents[row]), each.sums[:, None]) for row, each in cells
            ]
            yield table(
                np.array([row for row, _ in cells]),
                pa.array([each.topic for _, each in cells], pa.int32()),
                pa.array([each.name for _, each in cells], pa.string()),
                np.array([each.sums[0] for _, each in cells]),
                np.concatenate([_span(each, each) for each in moments]),
            )


def _span(own: Moments, overall: Moments) -> NDArray[np.float64]:
    """Return a row for each topic, with its mean weight and the ends of its interval."""
    return np.column_stack([own.mean, *effects.interval(own, overall)])


class TopicsOverTime(_Shares):
    name = "topics_over_time"
    by_period = True


class TopicsByGroup(_Shares):
    name = "topics_by_group"
    by_group = True


class TopicsByGroupOverTime(_Shares):
    name = "topics_by_group_over_time"
    by_group = by_period = True
