"""Count vectors as batches that can be trained on, whatever their order and partitioning."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.arrays.documents import Documents
from ldaspark.arrays.offsets import starts_of
from ldaspark.corpus import hashes, start_sample
from ldaspark.corpus.batches import EMPTY, OK, Encoded, RowMetadata, no_columns
from ldaspark.execution.dataset import Dataset
from ldaspark.gibbs.evidence import Evidence
from ldaspark.inputs.embeddings import one_width

_BATCH_BYTES = 4_000_000


class Bags(NamedTuple):
    """Documents as word ids in any order, with their sentence vectors if they have any."""

    documents: Documents
    vectors: NDArray[np.float16] | None = None


Row = tuple[bytes, bytes]  # a document's words, and its vector


def as_batches(bags: Dataset[Bags]) -> Dataset[Encoded]:
    """Give each row its number among its copies as an id, which spreads copies over the shards.

    Equal rows meet in one partition. They travel there as one row and a count.
    """
    return (
        bags.map_partitions(partial(_distinct_rows, bags.n_partitions))
        .shuffle(bags.n_partitions)
        .map_partitions(_numbered_copies)
    )


def _distinct_rows(
    partitions: int, batches: Iterable[Bags]
) -> Iterator[tuple[int, dict[Row, int]]]:
    for bags, vectors in batches:
        data = bags.words.astype("<i4").tobytes()
        words = (data[start:end] for start, end in pairwise((bags.starts * 4).tolist()))
        own = (
            repeat(b"")
            if vectors is None
            else (vector.tobytes() if vector.any() else b"" for vector in vectors)
        )
        copies = Counter(zip(words, own, strict=False))
        by_partition: dict[int, dict[Row, int]] = {}
        for row, count in copies.items():
            by_partition.setdefault(hashes.chained(row) % partitions, {})[row] = count
        yield from by_partition.items()


def _numbered_copies(counted: Iterable[dict[Row, int]]) -> Iterator[Encoded]:
    seen: Counter[int] = Counter()  # copies so far, by hash
    rows: list[Row] = []
    numbers: list[int] = []
    size = 0
    for copies in counted:
        for row, count in copies.items():
            key = hashes.chained(row)
            for number in range(seen[key], seen[key] + count):
                rows.append(row)
                numbers.append(number)
                size += sum(map(len, row)) + 50
                if size > _BATCH_BYTES:
                    yield _batch(rows, numbers)
                    rows = []
                    numbers = []
                    size = 0
            seen[key] += count
    if rows:
        yield _batch(rows, numbers)


def _batch(pairs: list[Row], numbers: list[int]) -> Encoded:
    rows = [words for words, _ in pairs]
    width = one_width({len(vector) // 2 for _, vector in pairs})
    data = b"".join(vector or bytes(2 * width) for _, vector in pairs)
    vectors = np.frombuffer(data, np.float16).reshape(len(rows), width)
    evidence = Evidence.none(len(rows))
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
        evidence._replace(vectors=vectors) if width else evidence,
    )
    return Encoded(metadata, _with_long_ones_scrambled(bags), np.zeros(len(rows), np.int64))


def _with_long_ones_scrambled(bags: Documents) -> Documents:
    """Scramble the documents that the start cuts into pieces, so that each piece is a fair sample."""
    is_long = bags.lengths > start_sample.PIECE
    words = bags.words.astype(np.int32)
    words[np.repeat(is_long, bags.lengths)] = bags.take(is_long).scrambled().words
    return bags._replace(words=words)
