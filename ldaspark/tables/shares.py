"""The shares of topics and families by period, by group and by both."""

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
from ldaspark.tables.levels import FAMILY, TOPIC, levels_of
from ldaspark.tables.sums import LEADING, TOKENS
from ldaspark.tables.table import RowTable
from ldaspark.tables.totals import Totals, moments_of


class _Shares(RowTable[Totals]):
    level: ClassVar[str] = TOPIC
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

    def is_written(self) -> bool:
        return super().is_written() and bool(levels_of(self.model).of(self.level).ids)

    def schema(self) -> pa.Schema:
        fields = {"group": self.context.group_type} if self.by_group else {}
        fields |= {"period": self.context.period_type} if self.by_period else {}
        fields |= {
            self.level: pa.int32(),
            "share": pa.float64(),
            "documents": pa.int64(),
            "name": pa.string(),
        }
        fields |= dict.fromkeys(["document_share", "low", "high", "hidden_share"], pa.float64())
        fields |= {"group_column": pa.string()} if self.by_group else {}
        return pa.schema(fields | {"leading_documents": pa.int64()})

    def rows(self, part: Totals) -> Iterator[pa.Table]:
        """`share` is of the tokens, and in `document_share` each document counts once."""
        if (bool(part.by.group_column), part.by.by_period) != (self.by_group, self.by_period):
            return
        level = levels_of(self.model).of(self.level)
        own = part.at(level)
        order = np.arange(len(own.values))
        if not any(map(pa.types.is_nested, own.values.schema.types)):
            ascending = [(name, "ascending") for name in own.by.fields]
            order = pc.sort_indices(own.values, ascending).to_numpy().astype(np.int64)

        places, positions = np.nonzero((own.listed() & level.shown)[order])
        rows = order[places]
        spans = np.array([_span(own.moments([row]), own.overall) for row in order.tolist()])
        ids = pa.array(level.ids, pa.int32()).take(positions)
        names = pa.array(level.names, pa.string()).take(positions)
        yield self._table(
            own, rows, ids, names, own.sums[rows, :, positions], spans[places, positions]
        )

        # What has retired keeps its rows, wherever it had any weight.
        cells = [
            (row, each) for row in order.tolist() for each in own.retired.get(row, ()) if each.name
        ]
        if cells:
            moments = [
                moments_of(int(own.documents[row]), each.sums[:, None]) for row, each in cells
            ]
            yield self._table(
                own,
                np.array([row for row, _ in cells]),
                pa.array([each.id for _, each in cells], pa.int32()),
                pa.array([each.name for _, each in cells], pa.string()),
                np.array([each.sums for _, each in cells]),
                np.concatenate([_span(each, each) for each in moments]),
            )

    def _table(
        self,
        totals: Totals,
        rows: NDArray[np.int64],
        ids: pa.Array,
        names: pa.Array,
        sums: NDArray[np.int64],
        spans: NDArray[np.float64],
    ) -> pa.Table:
        tokens = np.maximum(totals.tokens[rows], 1)
        columns = [
            *totals.values.take(rows).columns,
            ids,
            sums[:, TOKENS] / tokens,
            totals.documents[rows],
            names,
            *np.ascontiguousarray(spans.T),
            totals.hidden_tokens[rows] / tokens,
            *([pa.repeat(totals.by.group_column, len(rows))] if self.by_group else []),
            pa.array(sums[:, LEADING], mask=totals.uncounted[rows] > 0),
        ]
        return pa.table(columns, schema=self.schema())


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


class FamiliesOverTime(TopicsOverTime):
    name = "families_over_time"
    level = FAMILY


class FamiliesByGroup(TopicsByGroup):
    name = "families_by_group"
    level = FAMILY


class FamiliesByGroupOverTime(TopicsByGroupOverTime):
    name = "families_by_group_over_time"
    level = FAMILY
