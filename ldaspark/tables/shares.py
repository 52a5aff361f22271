"""Topics' shares by period, by group and by both."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldaspark.metrics import effects
from ldaspark.settings import TableSettings
from ldaspark.tables.sums import Totals
from ldaspark.tables.table import RowTable

_CELLS = 1 << 17  # of a table of rows


class _Shares(RowTable[Totals]):
    by_group: ClassVar[bool] = False
    by_period: ClassVar[bool] = False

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
        for first in range(0, len(order), step):
            rows = order[first : first + step]
            tokens = sums.sums[rows, 0]
            shares = tokens / np.maximum(tokens.sum(axis=1, keepdims=True), 1)
            moments = [sums.moments([row]) for row in rows.tolist()]
            spans = np.array([(each.mean, *effects.interval(each, overall)) for each in moments])
            each = np.repeat(rows, len(shown))
            topics = np.tile(shown, len(rows))
            columns = [
                *sums.values.take(each).columns,
                pa.array(self.model.topic_ids, pa.int32()).take(topics),
                shares[:, shown].ravel(),
                sums.documents[each],
                pa.array(self.model.names, pa.string()).take(topics),
                *(spans[:, part][:, shown].ravel() for part in range(3)),
                np.repeat(shares[:, ~self.model.shown].sum(axis=1), len(shown)),
            ]
            if sums.by.group_column:
                columns.append(pa.repeat(sums.by.group_column, len(each)))
            yield pa.table(columns, schema=self.schema())


class TopicsOverTime(_Shares):
    name = "topics_over_time"
    by_period = True


class TopicsByGroup(_Shares):
    name = "topics_by_group"
    by_group = True


class TopicsByGroupOverTime(_Shares):
    name = "topics_by_group_over_time"
    by_group = by_period = True
