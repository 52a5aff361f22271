"""The whole-number sums behind the shares, which an incremental run goes on adding to."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldaspark.arrays.offsets import starts_of
from ldaspark.settings import TableSettings, TrainSettings
from ldaspark.tables import sums
from ldaspark.tables.sums import Sums, Totals
from ldaspark.tables.table import Context, RowTable


class ShareSums(RowTable[Totals]):
    """A row for each period, each group and each pair. `sums` is a [3, K] table, row by row."""

    name = "share_sums"

    @classmethod
    def is_wanted(cls, settings: TableSettings) -> bool:
        return isinstance(settings, TrainSettings) and bool(
            settings.date_column or settings.group_column
        )

    def schema(self) -> pa.Schema:
        return pa.schema(
            {
                "group_column": pa.string(),
                "by_period": pa.bool_(),
                "group": self.context.group_type,
                "period": self.context.period_type,
                "documents": pa.int64(),
                "sums": pa.list_(pa.int64()),
            }
        )

    def rows(self, part: Totals) -> Iterator[pa.Table]:
        by, values, keys, documents, numbers = part.sums
        count = len(keys)
        columns = [
            pa.array([by.group_column] * count, pa.string()),
            pa.repeat(by.by_period, count),
            values["group"] if by.group_column else pa.nulls(count, self.context.group_type),
            values["period"] if by.by_period else pa.nulls(count, self.context.period_type),
            documents,
            pa.ListArray.from_arrays(starts_of(np.full(count, numbers[0].size)), numbers.ravel()),
        ]
        yield pa.table(columns, schema=self.schema())


def sums_in(context: Context, earlier_ids: Sequence[int], table: pa.Table) -> Iterator[Sums]:
    """Yield the sums that a previous model stored, with its topics moved to this model's positions."""
    ids = context.model.topic_ids
    _, now, before = np.intersect1d(ids, earlier_ids, return_indices=True)
    for by in sums.breakdowns(context.columns):
        is_of_column = pc.equal(table["group_column"].fill_null(""), by.group_column or "")
        own = table.filter(pc.and_(is_of_column, pc.equal(table["by_period"], by.by_period)))
        if not len(own):
            continue
        stored = own["sums"].combine_chunks().flatten().to_numpy().reshape(len(own), 3, -1)
        numbers = np.zeros((len(own), 3, len(ids)), np.int64)
        numbers[:, :, now] = stored[:, :, before]
        values = own.select(by.fields)
        yield sums.merge(
            [Sums(by, values, sums.keys_of(values), own["documents"].to_numpy(), numbers)]
        )
