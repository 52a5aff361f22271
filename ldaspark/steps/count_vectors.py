"""Count vectors as batches that can be trained on, whatever their order and partitioning."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa

from ldaspark.corpus import hashes
from ldaspark.corpus.batches import EMPTY, OK, Encoded, RowMetadata, no_columns
from ldaspark.execution.dataset import Dataset
from ldaspark.gibbs.documents import Documents, starts_of

_BATCH_BYTES = 4_000_000


def as_batches(bags: Dataset[Documents]) -> Dataset[Encoded]:
    """Give each row its number among its copies as an id, which spreads copies over the shards.

    Equal rows meet in one partition. They travel there as one row and a count.
    """
    return (
        bags.map_partitions(partial(_distinct_rows, bags.n_partitions))
        .shuffle(bags.n_partitions)
        .map_partitions(_numbered_copies)
    )


def _distinct_rows(
    partitions: int, batches: Iterable[Documents]
) -> Iterator[tuple[int, dict[bytes, int]]]:
    for bags in batches:
        data = bags.words.astype("<i4").tobytes()
        copies = Counter(data[start:end] for start, end in pairwise((bags.starts * 4).tolist()))
        by_partition: dict[int, dict[bytes, int]] = {}
        for row, count in copies.items():
            by_partition.setdefault(hashes.chained([row]) % partitions, {})[row] = count
        yield from by_partition.items()


def _numbered_copies(counted: Iterable[dict[bytes, int]]) -> Iterator[Encoded]:
    seen: Counter[int] = Counter()  # copies so far, by hash
    rows: list[bytes] = []
    numbers: list[int] = []
    size = 0
    for copies in counted:
        for row, count in copies.items():
            key = hashes.chained([row])
            for number in range(seen[key], seen[key] + count):
                rows.append(row)
                numbers.append(number)
                size += len(row) + 50
                if size > _BATCH_BYTES:
                    yield _batch(rows, numbers)
                    rows = []
                    numbers = []
                    size = 0
            seen[key] += count
    if rows:
        yield _batch(rows, numbers)


def _batch(rows: list[bytes], numbers: list[int]) -> Encoded:
    lengths = np.array([len(row) // 4 for row in rows])
    bags = Documents(starts_of(lengths), np.frombuffer(b"".join(rows), "<i4"))
    keys = hashes.of_bytes(rows)
    ids = pa.array(numbers, pa.int64())
    statuses = np.where(lengths > 0, OK, EMPTY).astype(np.int8)
    nothing = np.zeros(len(rows), bool)
    metadata = RowMetadata(
        ids,
        keys,
        keys,
        hashes.digests(keys, ids),
        statuses,
        nothing,
        nothing,
        no_columns(len(rows)),
    )
    return Encoded(metadata, bags.scrambled(), np.zeros(len(rows), np.int64))
