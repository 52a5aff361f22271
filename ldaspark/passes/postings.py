"""Postings: which of a run's rows hold each word and each group, as pairs of hashes.

`forget` needs them to find the words and the groups that only the forgotten documents had.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ldaspark.corpus import hashes, identities
from ldaspark.execution.backend import Backend
from ldaspark.execution.dataset import Dataset
from ldaspark.execution.file_sources import stored_table
from ldaspark.inputs.records import plain
from ldaspark.storage.location import Location
from ldaspark.storage.manifest import Manifest
from ldaspark.tables import assignments
from ldaspark.tables.doc_topics import DocTopics

SCHEMA = pa.schema({"value": pa.int64(), "row_key": pa.int64()})
SAMPLED = 4  # postings of each value, in a sample
_HELD = 2_000_000  # postings that wait to be sampled


def as_table(values: NDArray[np.int64], row_keys: NDArray[np.int64]) -> pa.Table:
    return pa.table([values, row_keys], schema=SCHEMA)


def of_words(
    backend: Backend, folder: Location, manifest: Manifest, vocabulary: Sequence[str], sampled: bool
) -> Dataset[pa.Table] | None:
    """Return the postings of a run's words. With `sampled`, those that no sample needs may be left out."""
    if not (folder / assignments.NAME).names():
        return None
    stored = stored_table(backend, folder / assignments.NAME)
    values = backend.broadcast(identities.of_words(vocabulary))
    prefix = manifest.row_key_prefix

    def postings(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        limits = np.full(len(values()), np.iinfo(np.int64).max)
        for table in tables:
            lists = table["word_ids"].combine_chunks()
            words = lists.flatten().to_numpy()
            row_keys = identities.row_keys(table["doc_id"].combine_chunks(), prefix)
            keys = np.repeat(row_keys, lists.value_lengths().to_numpy())
            if sampled:
                is_candidate = keys < limits[words]
                words, keys, is_last = _lowest(words[is_candidate], keys[is_candidate])
                limits[words[is_last]] = keys[is_last]
            yield as_table(values()[words], keys)

    return stored.read(pa.schema(map(stored.schema.field, ["doc_id", "word_ids"]))).map_partitions(
        postings
    )


def of_groups(backend: Backend, folder: Location, manifest: Manifest) -> Dataset[pa.Table] | None:
    """Return the postings of the groups in an output's `doc_topics/`."""
    partition = manifest.settings.partition
    table = folder / DocTopics.name / partition if partition else folder / DocTopics.name
    if not (given := manifest.settings.group_column) or not table.names():
        return None
    stored = stored_table(backend, table)
    by_name = {plain(name): name for name in stored.schema.names}
    found = (
        by_name.get(f"input_{plain(name)}") or by_name.get(plain(name))
        for name in [given, *given.split(",")]
    )
    names = list(dict.fromkeys(filter(None, found)))
    schema = pa.schema(map(stored.schema.field, dict.fromkeys(["doc_id", *names])))
    return stored.read(schema).map(partial(_group_postings, names, manifest.row_key_prefix))


def _group_postings(names: Sequence[str], prefix: str, table: pa.Table) -> pa.Table:
    row_keys = identities.row_keys(table["doc_id"].combine_chunks(), prefix)
    texts = [hashes.as_plain_texts(table[name].combine_chunks()) for name in names]
    groups = pa.concat_arrays([pa.array([], pa.string()), *texts])
    postings = as_table(identities.of_groups(groups), np.tile(row_keys, len(names)))
    return postings.filter(pc.is_valid(groups))


def sample(postings: Dataset[pa.Table], nodes: int) -> Dataset[pa.Table]:
    """Keep the few postings of each value that have the lowest row keys."""

    def scatter(tables: Iterable[pa.Table]) -> Iterator[tuple[int, pa.Table]]:
        for table in _sampled(tables):
            targets = table["value"].to_numpy() % nodes
            for node in np.unique(targets).tolist():
                yield node, table.filter(targets == node)

    return postings.map_partitions(scatter).shuffle(nodes).map_partitions(_sampled)


def _sampled(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    def merged(held: list[pa.Table]) -> pa.Table:
        whole = pa.concat_tables(held)
        return as_table(*_lowest(whole["value"].to_numpy(), whole["row_key"].to_numpy())[:2])

    held = [SCHEMA.empty_table()]
    waiting = 0
    for table in tables:
        held.append(table.select(SCHEMA.names))
        waiting += len(table)
        if waiting > max(_HELD, len(held[0])):
            held = [merged(held)]
            waiting = 0
    yield merged(held)


def _lowest(
    values: NDArray[np.int64], keys: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.bool_]]:
    """Return each value with its lowest distinct keys, and tell which pairs complete a value's sample."""
    # Two quick sorts of plain numbers take a quarter of the time of `lexsort`.
    places = np.unique(values, return_inverse=True)[1] * len(keys)
    order = np.argsort(places + np.unique(keys, return_inverse=True)[1])
    values = values[order]
    keys = keys[order]
    is_distinct = np.ones(len(keys), bool)
    is_distinct[1:] = (values[1:] != values[:-1]) | (keys[1:] != keys[:-1])
    values = values[is_distinct]
    keys = keys[is_distinct]
    ranks = np.arange(len(values)) - np.searchsorted(values, values)
    kept = ranks < SAMPLED
    return values[kept], keys[kept], ranks[kept] == SAMPLED - 1
