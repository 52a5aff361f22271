"""Counts of strings. They are shuffled by string and then summed, so no machine holds them all."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from zlib import crc32

import numpy as np
import pyarrow as pa

from ldaspark.execution.dataset import Dataset, merged

_NODES = 512


def summed_by(keys: Sequence[str], tables: Sequence[pa.Table]) -> pa.Table:
    """Group the tables' rows by the keys, and sum every other column."""
    table = pa.concat_tables(tables)
    others = [name for name in table.column_names if name not in keys]
    sums = table.group_by(keys, use_threads=False).aggregate([(name, "sum") for name in others])
    return sums.select([*keys, *(f"{name}_sum" for name in others)]).rename_columns(
        [*keys, *others]
    )


def totals(tables: Dataset[pa.Table], keys: Sequence[str]) -> Dataset[pa.Table]:
    """Sum counts by their keys, into one table a partition.

    Rows that share the first key end up together.
    """
    nodes = min(tables.n_partitions, _NODES)
    total = partial(merged, partial(summed_by, keys))
    sums = tables.map_partitions(total)
    return (
        sums
        if nodes == 1
        else sums.map_partitions(partial(_scatter, keys[0], nodes))
        .shuffle(nodes)
        .map_partitions(total)
    )


def _scatter(key: str, nodes: int, tables: Iterable[pa.Table]) -> Iterator[tuple[int, pa.Table]]:
    for table in tables:
        coded = table[key].combine_chunks().cast(pa.binary()).dictionary_encode()
        hashes = np.fromiter(map(crc32, coded.dictionary.to_pylist()), np.int64)
        targets = (hashes % nodes)[coded.indices.to_numpy()]
        for node in range(nodes):
            yield node, table.take(np.flatnonzero(targets == node))


def commonest(limit: int, ties: Sequence[str], tables: Sequence[pa.Table]) -> pa.Table:
    order = [("count", "descending"), *((name, "ascending") for name in ties)]
    table = pa.concat_tables(tables).sort_by(order)
    return table.take(np.arange(min(limit, len(table))))
