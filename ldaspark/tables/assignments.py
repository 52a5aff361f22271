"""Each token's topic in the last sample: written, and paired with another model's."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.corpus import hashes
from ldaspark.corpus.sharding import Members, in_order
from ldaspark.errors import InputChangedError
from ldaspark.gibbs.documents import Documents, starts_of
from ldaspark.gibbs.shard import Shard
from ldaspark.metrics.variation import shared_tokens

NAME = "assignments"
_IDS = pa.list_(pa.int32())


def schema(id_type: pa.DataType) -> pa.Schema:
    return pa.schema({"doc_id": id_type, "doc_hash": pa.int64(), "word_ids": _IDS, "topics": _IDS})


def tables(topic_ids: NDArray[np.int32], items: Iterable[Shard | Members]) -> Iterator[pa.Table]:
    """From some shards and all of their members. `topic_ids` is by the sampler's topics."""
    held = list(items)
    members = [item for item in held if isinstance(item, Members)]
    positions = in_order(members)
    for shard in (item for item in held if isinstance(item, Shard)):
        if len(positions.get(shard.number, ())) != len(shard.doc_lengths):
            raise InputChangedError
        names = pa.concat_tables(each.names for each in members).take(positions[shard.number])
        (starts, words), order = shard.by_document()
        lists = (
            pa.ListArray.from_arrays(starts, values)
            for values in (words, topic_ids[shard.topics[order]])
        )
        yield pa.table([*names.columns, *lists], schema=schema(names["doc_id"].type))


def contingency(
    sides: Sequence[pa.Table], in_ours: NDArray[np.int32], topic_ids: Sequence[list[int]]
) -> NDArray[np.int64]:
    """Tokens by their topic in each of two models. Documents are paired by their text, and tokens by word.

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
    keys, topics = [], []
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


def _documents(lists: Any) -> Documents:
    lists = lists.combine_chunks()
    return Documents(starts_of(lists.value_lengths().to_numpy()), lists.flatten().to_numpy())
