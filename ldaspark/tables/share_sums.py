"""The whole-number sums behind the shares, which an incremental run goes on adding to."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from ldaspark.arrays.offsets import starts_of
from ldaspark.inputs.records import plain
from ldaspark.model.inheritance import REBUILT, Content, Inheritance, Rule
from ldaspark.settings import TableSettings, TrainSettings
from ldaspark.tables import forgetting, sums
from ldaspark.tables.forgetting import Redaction
from ldaspark.tables.levels import TOPIC, levels_of
from ldaspark.tables.moves import Moves
from ldaspark.tables.sums import N_SUMS, Sums
from ldaspark.tables.table import Context, RowTable
from ldaspark.tables.totals import Totals

_CARRIED = Rule(
    Content.UPDATED, ["date_column", "date_format", "period", "group_column", "group_ranges"]
)
_MIN_REMAINDER = (
    0.001 * sums.WEIGHT
)  # Less is the rounding of a family whose topics have all moved.


class ShareSums(RowTable[Totals]):
    """A row for each period, each group and each pair. `sums` has four numbers for each of its `columns`."""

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
                "uncounted": pa.int64(),
                "tokens": pa.int64(),
                "columns": pa.list_(pa.int32()),
                "sums": pa.list_(pa.int64()),
                "retired_levels": pa.list_(pa.string()),
                "retired_ids": pa.list_(pa.int32()),
                "retired_names": pa.list_(pa.string()),
                "retired_sums": pa.list_(pa.list_(pa.int64())),
            }
        )

    def rows(self, part: Totals) -> Iterator[pa.Table]:
        by, values = part[:2]
        count = len(values)
        listed = np.hstack([part.at(level).listed() for level in levels_of(self.model)])
        starts = starts_of(listed.sum(axis=1))
        retired = [part.retired.get(row, []) for row in range(count)]
        columns = [
            pa.array([by.group_column] * count, pa.string()),
            pa.repeat(by.by_period, count),
            values["group"] if by.group_column else pa.nulls(count, self.context.group_type),
            values["period"] if by.by_period else pa.nulls(count, self.context.period_type),
            part.documents,
            part.uncounted,
            part.tokens,
            pa.ListArray.from_arrays(starts, np.nonzero(listed)[1].astype(np.int32)),
            pa.ListArray.from_arrays(starts * N_SUMS, part.sums.transpose(0, 2, 1)[listed].ravel()),
            [[each.level for each in own] for own in retired],
            [[each.id for each in own] for own in retired],
            [[each.name for each in own] for own in retired],
            [[each.sums.tolist() for each in own] for own in retired],
        ]
        yield pa.table(columns, schema=self.schema())


def sums_in(context: Context, moves: Moves, table: pa.Table) -> Iterator[Sums]:
    """Yield the sums that a previous model stored, moved to this model's topics and families."""
    if "columns" not in table.column_names and len(table):
        table = _in_format_6(table)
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
        totals = np.zeros((len(own), sums.N_TOTALS), np.int64)
        totals[:, sums.DOCUMENTS] = own["documents"].to_numpy()
        totals[:, sums.UNCOUNTED] = own["uncounted"].to_numpy()
        totals[:, sums.ALL_TOKENS] = own["tokens"].to_numpy()
        moved, staying = zip(*map(moves.applied, _stored(own, moves.leaving.shape[0])), strict=True)
        cells = sparse.hstack(moved, format="csr")
        yield sums.merge(
            [Sums(by, values, keys, totals, cells, _retired(own, keys, staying, moves))]
        )


def _stored(table: pa.Table, width: int) -> list[sparse.csr_array]:
    """Return a matrix for each sum, in the columns of the model that stored them."""
    columns = table["columns"].combine_chunks()
    places = columns.flatten().to_numpy(), starts_of(columns.value_lengths().to_numpy())
    numbers = table["sums"].combine_chunks().flatten().to_numpy().reshape(-1, N_SUMS)
    return [sparse.csr_array((own, *places), (len(table), width), copy=True) for own in numbers.T]


def _retired(
    table: pa.Table, keys: NDArray[np.int64], staying: Sequence[sparse.csr_array], moves: Moves
) -> pa.Table:
    """Return the sums of the topics and families that retire now, and of those that did before."""
    cells = []
    for column, gone in moves.gone.items():
        numbers = np.hstack([own[:, [column]].toarray() for own in staying])
        least = 1 if gone.level == TOPIC else _MIN_REMAINDER
        rows = np.flatnonzero(numbers[:, sums.WEIGHTS] >= least)
        cells += [(int(keys[row]), *gone, numbers[row].tolist()) for row in rows]
    lists = table.select(["retired_levels", "retired_ids", "retired_names", "retired_sums"])
    for key, *own in zip(keys.tolist(), *lists.to_pydict().values(), strict=True):
        cells += [(key, *cell) for cell in zip(*own, strict=True)]
    return pa.Table.from_pylist(
        [dict(zip(sums.RETIRED.names, cell, strict=True)) for cell in cells], sums.RETIRED
    )


def _in_format_6(table: pa.Table) -> pa.Table:
    """Convert the rows of an earlier format, whose `sums` are a [3, K] table with no leading documents."""
    count = len(table)
    numbers = table["sums"].combine_chunks().flatten().to_numpy().reshape(count, 3, -1)
    n_topics = numbers.shape[2]
    none: list[list[Any]] = [[]] * count
    ids, names, retired = (
        list(table[name].to_pylist()) if name in table.column_names else none
        for name in ("retired_topics", "retired_names", "retired_sums")
    )
    retired_tokens = [sum(each[sums.TOKENS] for each in own) for own in retired]
    starts = np.arange(count + 1) * n_topics
    padded = np.pad(numbers, [(0, 0), (0, 1), (0, 0)]).transpose(0, 2, 1)
    kept = table.select(["group_column", "by_period", "group", "period", "documents"])
    added = {
        "uncounted": table["documents"],
        "tokens": numbers[:, sums.TOKENS].sum(axis=1) + retired_tokens,
        "columns": pa.ListArray.from_arrays(starts, np.tile(np.arange(n_topics), count)),
        "sums": pa.ListArray.from_arrays(starts * N_SUMS, padded.ravel()),
        "retired_levels": [[TOPIC] * len(own) for own in ids],
        "retired_ids": ids,
        "retired_names": names,
        "retired_sums": [[[*each, 0] for each in own] for own in retired],
    }
    return pa.table(dict(zip(kept.column_names, kept.columns, strict=True)) | added)
