"""Each token's topic in the last sample: written, and paired with another model's."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.arrays.documents import Documents
from ldaspark.arrays.offsets import starts_of
from ldaspark.corpus import hashes
from ldaspark.corpus.cutting import UNCUT
from ldaspark.corpus.sharding import ShardDocuments, in_order
from ldaspark.errors import InputChangedError
from ldaspark.gibbs.packed_shard import Shard
from ldaspark.gibbs.transposing import by_document, documents_of
from ldaspark.metrics.variation import shared_tokens

NAME = "assignments"
_IDS = pa.list_(pa.int32())


def schema(id_type: pa.DataType) -> pa.Schema:
    return pa.schema({"doc_id": id_type, "doc_hash": pa.int64(), "word_ids": _IDS, "topics": _IDS})


def tables(
    topic_ids: NDArray[np.int32], items: Iterable[Shard | ShardDocuments]
) -> Iterator[pa.Table]:
    """Yield a table for each shard among the items, for `whole` and `pieces` to pick rows from.

    The items also hold the names of those shards' documents. `topic_ids` is by the sampler's
    topics.
    """
    held = list(items)
    named = [item for item in held if isinstance(item, ShardDocuments)]
    positions = in_order(named)
    for shard in (item for item in held if isinstance(item, Shard)):
        if len(positions.get(shard.number, ())) != len(shard.doc_lengths):
            raise InputChangedError
        names = pa.concat_tables(each.names for each in named).take(positions[shard.number])
        starts, words = documents_of(shard)
        topics = topic_ids.take(by_document(shard, shard.topics))
        lists = (pa.ListArray.from_arrays(starts, values) for values in (words, topics))
        yield pa.table([*names.columns, *lists], [*names.column_names, "word_ids", "topics"])


def whole(table: pa.Table) -> pa.Table:
    is_whole = table["place"].to_numpy() == UNCUT
    fields = schema(table["doc_id"].type)
    return (table if is_whole.all() else table.filter(is_whole)).select(fields.names).cast(fields)


def pieces(nodes: int, tables: Iterable[pa.Table]) -> Iterator[tuple[int, pa.Table]]:
    """Yield a row for each piece of a cut document, keyed so that a document's pieces meet."""
    for table in tables:
        for row in np.flatnonzero(table["place"].to_numpy() != UNCUT).tolist():
            yield table["digest"][row].as_py() % nodes, table.take([row])


def rejoined(rows: Iterable[pa.Table]) -> Iterator[pa.Table]:
    def order(row: pa.Table) -> tuple[int, int, bytes]:
        topics = _documents(row["topics"]).words.tobytes()
        return row["digest"][0].as_py(), row["place"][0].as_py(), topics

    for _, alike in groupby(sorted(rows, key=order), lambda row: row["digest"][0]):
        table = pa.concat_tables(alike)
        copies = np.count_nonzero(table["place"].to_numpy() == 0)  # of one text under one id
        for copy in range(copies):
            own = table.take(np.arange(copy, len(table), copies))
            words, topics = (_documents(own[name]).words for name in ("word_ids", "topics"))
            by_word = np.argsort(words, kind="stable")
            lists = (pa.ListArray.from_arrays([0, len(words)], v[by_word]) for v in (words, topics))
            yield pa.table([*own[:1].columns[:2], *lists], schema=schema(own["doc_id"].type))


def contingency(
    sides: Sequence[pa.Table], in_ours: NDArray[np.int32], topic_ids: Sequence[list[int]]
) -> NDArray[np.int64]:
    """Count tokens by their topic in each of two models. Documents pair by text, and tokens by word.

    `in_ours` has the first model's id for each of the second's words.
    """
    sides = [
        side.take(
            np.argsort(
                hashes.of_bytes(hashes.as_bytes(side["doc_id"].combine_chunks())), kind="stable"
            )
        )
        for side in sides
    ]
    paired = shared_tokens(*(side["doc_hash"].to_numpy() for side in sides))
    keys = []
    topics = []
    for number, (side, rows) in enumerate(zip(sides, paired, strict=True)):
        documents, given = (_documents(side[name].take(rows)) for name in ("word_ids", "topics"))
        keys.append(
            (documents.owners() << 32) + (in_ours[documents.words] if number else documents.words)
        )
        topics.append(np.searchsorted(topic_ids[number], given.words))
    left, right = shared_tokens(*keys)
    height, width = map(len, topic_ids)
    return np.bincount(
        topics[0][left] * width + topics[1][right], minlength=height * width
    ).reshape(height, width)


def _documents(lists: pa.ChunkedArray) -> Documents:
    lists = lists.combine_chunks()
    return Documents(starts_of(lists.value_lengths().to_numpy()), lists.flatten().to_numpy())
