"""The whole-number sums behind the shares, which an incremental run goes on adding to."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ldaspark.arrays.offsets import starts_of
from ldaspark.inputs.records import plain
from ldaspark.model.inheritance import REBUILT, Content, Inheritance, Rule
from ldaspark.settings import TableSettings, TrainSettings
from ldaspark.tables import forgetting, sums
from ldaspark.tables.forgetting import Redaction
from ldaspark.tables.sums import Sums, Totals
from ldaspark.tables.table import Context, RowTable

_CARRIED = Rule(
    Content.UPDATED, ["date_column", "date_format", "period", "group_column", "group_ranges"]
)


class TopicMoves(NamedTuple):
    """What became of each of a previous model's topics."""

    # For each by its position, its new positions with the share of it that each gets.
    heirs: Sequence[Sequence[tuple[int, float]]]
    ids: Sequence[int]
    names: Sequence[str | None]  # null for a hidden one


class ShareSums(RowTable[Totals]):
    """A row for each period, each group and each pair. `sums` is a [3, K] table, row by row."""

    name = "share_sums"

    @classmethod
    def inheritance(cls) -> Inheritance:
        return Inheritance(previous=REBUILT, incremental=_CARRIED, refine=_CARRIED)

    @classmethod
    def redactions(cls) -> Sequence[Redaction]:
        return [forgetting.GROUPS, forgetting.lists_of_words_in("retired_names")]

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
                "retired_topics": pa.list_(pa.int32()),
                "retired_names": pa.list_(pa.string()),
                "retired_sums": pa.list_(pa.list_(pa.int64())),
            }
        )

    def rows(self, part: Totals) -> Iterator[pa.Table]:
        by, values, keys, documents, numbers, _ = part.sums
        count = len(keys)
        by_row = part.sums.retired_by_row()
        retired = [by_row.get(row, []) for row in range(count)]
        columns = [
            pa.array([by.group_column] * count, pa.string()),
            pa.repeat(by.by_period, count),
            values["group"] if by.group_column else pa.nulls(count, self.context.group_type),
            values["period"] if by.by_period else pa.nulls(count, self.context.period_type),
            documents,
            pa.ListArray.from_arrays(starts_of(np.full(count, numbers[0].size)), numbers.ravel()),
            [[each.topic for each in own] for own in retired],
            [[each.name for each in own] for own in retired],
            [[each.sums.tolist() for each in own] for own in retired],
        ]
        yield pa.table(columns, schema=self.schema())


def sums_in(context: Context, moves: TopicMoves, table: pa.Table) -> Iterator[Sums]:
    """Yield the sums that a previous model stored, with its topics moved to this model's positions."""
    columns = pa.array(
        [plain(name or "") for name in table["group_column"].to_pylist()], pa.string()
    )
    for by in sums.breakdowns(context.columns):
        is_of_column = pc.equal(columns, plain(by.group_column or ""))
        own = table.filter(pc.and_(is_of_column, pc.equal(table["by_period"], by.by_period)))
        if not len(own):
            continue
        values = own.select(by.fields)
        if by.group_column:
            groups = context.grouping.converted(own["group"].combine_chunks(), by.group_column)
            values = values.set_column(0, "group", groups)
        keys = sums.keys_of(values)
        stored = own["sums"].combine_chunks().flatten().to_numpy().reshape(len(own), 3, -1)
        numbers = _moved(stored, moves, context.model.n_topics)
        retired = _retired(own, keys, stored, moves)
        yield sums.merge([Sums(by, values, keys, own["documents"].to_numpy(), numbers, retired)])


def _moved(stored: NDArray[np.int64], moves: TopicMoves, n_topics: int) -> NDArray[np.int64]:
    numbers = np.zeros((len(stored), 3, n_topics), np.int64)
    for before, heirs in enumerate(moves.heirs):
        left = stored[:, :, before].copy()
        for position, share in heirs[1:]:
            part = np.rint(stored[:, :, before] * share).astype(np.int64)
            numbers[:, :, position] += part
            left -= part
        if heirs:
            numbers[:, :, heirs[0][0]] += left
    return numbers


def _retired(
    table: pa.Table, keys: NDArray[np.int64], stored: NDArray[np.int64], moves: TopicMoves
) -> pa.Table:
    """Return the sums of the topics that retire now, and of those that did before."""
    gone = [before for before, heirs in enumerate(moves.heirs) if not heirs]
    cells = [
        (key, moves.ids[before], moves.names[before], numbers[:, before].tolist())
        for key, numbers in zip(keys.tolist(), stored, strict=True)
        for before in gone
        if numbers[:, before].any()
    ]
    if "retired_topics" in table.column_names:
        lists = table.select(["retired_topics", "retired_names", "retired_sums"]).to_pydict()
        for key, *own in zip(keys.tolist(), *lists.values(), strict=True):
            cells += [(key, *cell) for cell in zip(*own, strict=True)]
    rows = [dict(zip(sums.RETIRED.names, cell, strict=True)) for cell in cells]
    return pa.Table.from_pylist(rows, sums.RETIRED)
