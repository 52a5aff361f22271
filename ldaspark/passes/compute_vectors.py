"""Run an embedder over each distinct text once, and give every row its vector.

The work is done in waves. After each one the driver can show progress, and its vectors are safe
in a folder from which a resumed run reads them.
"""

import logging
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.arrays.norms import unit
from ldaspark.corpus import hashes
from ldaspark.corpus.batches import NO_WORDS, OK, Tokenised
from ldaspark.corpus.carried_texts import passages
from ldaspark.corpus.columns import Columns
from ldaspark.execution.backend import Backend, write_now
from ldaspark.execution.dataset import Dataset
from ldaspark.execution.file_sources import stored_table
from ldaspark.execution.ordering import zip_partitions
from ldaspark.execution.progress import Counted
from ldaspark.storage.location import Location
from ldaspark.storage.part_files import Rows
from ldaspark.text.embedder import Embedder
from ldaspark.text.rules import TextRules

log = logging.getLogger(__name__)

_VECTORS = pa.schema({"key": pa.int64(), "vector": pa.binary()})
_WAVE_TEXTS = 1000  # for each core
_MAX_WAVES = 50
_NODE_TEXTS = 200_000
_TEXTS_AT_ONCE = 5000
_DONE = "_done"


class _Texts(NamedTuple):
    keys: NDArray[np.int64]
    texts: list[str]


class _Request(NamedTuple):
    partition: int
    keys: NDArray[np.int64]


_Keyed: TypeAlias = "_Texts | _Request | pa.Table"  # what is shuffled by the hashes of texts


def with_vectors(
    embedder: Embedder, columns: Columns, rules: TextRules, batch: Tokenised
) -> Tokenised:
    """Embed one batch by itself, as a stream needs."""
    rows, texts = _texts_of(embedder.recipe.most_characters, columns, rules, batch)
    return _attached(batch, rows, texts.keys, _by_key([_embedded(embedder, texts)]))


def compute_vectors(
    backend: Backend,
    batches: Dataset[Tokenised],
    n_rows: int,
    columns: Columns,
    rules: TextRules,
    embedder: Embedder,
    folder: Location | None,
) -> Dataset[Tokenised]:
    """Return the batches with their vectors, in their order. Those stored in `folder` are reused."""
    texts_of = partial(_texts_of, embedder.recipe.most_characters, columns, rules)
    nodes = max(backend.cores, n_rows // _NODE_TEXTS)
    folder = folder / embedder.digest if folder else None
    waves = [folder / name for name in folder.names()] if folder else []
    known = [_stored(backend, wave) for wave in waves if (wave / _DONE).exists()]

    texts = batches.map(lambda batch: texts_of(batch)[1])
    missing = _by_node(texts, known, nodes).map_partitions(_not_embedded_yet).cache()
    n_missing = sum(missing.map(lambda own: len(own.keys)).collect())
    if known:
        log.info("Reusing the vectors that the interrupted run computed.")
    if n_missing:
        log.info("Computing the vectors of %s distinct texts.", f"{n_missing:,}")
        known += _in_waves(backend, missing, n_missing, embedder, folder)

    requests = batches.map_partitions_with_index(
        lambda number, own: (_Request(number, texts_of(batch)[1].keys) for batch in own)
    )
    answers = _by_node(requests, known, nodes).map_partitions(_answer)
    return zip_partitions(batches, answers, partial(_join, texts_of))


def _stored(backend: Backend, wave: Location) -> Dataset[pa.Table]:
    return stored_table(backend, wave / "vectors").read(_VECTORS)


def _in_waves(
    backend: Backend,
    missing: Dataset[_Texts],
    count: int,
    embedder: Embedder,
    folder: Location | None,
) -> Iterator[Dataset[pa.Table]]:
    shared = backend.broadcast(embedder)
    n_waves = min(-(-count // (_WAVE_TEXTS * backend.cores)), _MAX_WAVES)
    began = time.monotonic()
    for wave in range(n_waves):
        vectors = missing.map_partitions(partial(_embed_wave, shared, wave, n_waves))
        if folder:
            stored = folder / uuid.uuid4().hex
            write_now(backend, vectors.map(partial(Rows, "vectors")), stored, {"vectors": _VECTORS})
            (stored / _DONE).write(b"")
            yield _stored(backend, stored)
        else:
            vectors = vectors.cache()
            vectors.map(len).collect()
            yield vectors
        done = count * (wave + 1) // n_waves
        progress = Counted("Embedding text", done, count, time.monotonic() - began)
        log.debug("Wave %d of %d", wave + 1, n_waves, extra={"progress": progress})


def _texts_of(
    most_characters: int, columns: Columns, rules: TextRules, batch: Tokenised
) -> tuple[NDArray[np.int64], _Texts]:
    rows = np.flatnonzero(np.isin(batch.metadata.statuses, [OK, NO_WORDS]))
    texts = passages(batch.metadata, rows, columns, rules, most_characters)
    rows = rows[np.array([bool(text) for text in texts], bool)]
    texts = list(filter(None, texts))
    return rows, _Texts(hashes.of_bytes([text.encode() for text in texts]), texts)


def _by_node(
    wanted: Dataset[_Keyed], known: list[Dataset[pa.Table]], nodes: int
) -> Dataset[_Keyed]:
    """Bring texts or requests together with the vectors that have the same keys."""

    def scatter(items: Iterable[_Keyed]) -> Iterator[tuple[int, _Keyed]]:
        for item in items:
            keys = item["key"].to_numpy() if isinstance(item, pa.Table) else item.keys
            for node in np.unique(keys % nodes).tolist():
                rows = np.flatnonzero(keys % nodes == node)
                if isinstance(item, pa.Table):
                    yield node, item.select(_VECTORS.names).take(rows)
                elif isinstance(item, _Texts):
                    yield node, _Texts(keys[rows], [item.texts[row] for row in rows])
                else:
                    yield node, item._replace(keys=keys[rows])

    for vectors in known:
        wanted = wanted.union(vectors)
    return wanted.map_partitions(scatter).shuffle(nodes)


def _not_embedded_yet(items: Iterable[_Keyed]) -> Iterator[_Texts]:
    texts: dict[int, str] = {}
    embedded = set()
    for item in items:
        if isinstance(item, _Texts):
            texts.update(zip(item.keys.tolist(), item.texts, strict=True))
        elif not isinstance(item, _Request):
            embedded.update(item["key"].to_pylist())
    keys = sorted(texts.keys() - embedded)
    yield _Texts(np.array(keys, np.int64), [texts[key] for key in keys])


def _embed_wave(
    embedder: Callable[[], Embedder], wave: int, n_waves: int, items: Iterable[_Texts]
) -> Iterator[pa.Table]:
    for all_keys, all_texts in items:
        keys = all_keys[wave::n_waves]
        texts = all_texts[wave::n_waves]
        for first in range(0, len(keys), _TEXTS_AT_ONCE):
            some = slice(first, first + _TEXTS_AT_ONCE)
            yield _embedded(embedder(), _Texts(keys[some], texts[some]))


def _embedded(embedder: Embedder, texts: _Texts) -> pa.Table:
    vectors = list(unit(embedder.embed(texts.texts)).astype("<f2")) if texts.texts else []
    return pa.table([texts.keys, [vector.tobytes() for vector in vectors]], schema=_VECTORS)


def _by_key(tables: Iterable[pa.Table]) -> dict[int, bytes]:
    return {
        key: vector
        for table in tables
        for key, vector in zip(table["key"].to_pylist(), table["vector"].to_pylist(), strict=True)
    }


def _answer(items: Iterable[_Keyed]) -> Iterator[tuple[int, pa.Table]]:
    held = list(items)
    vectors = _by_key(item for item in held if isinstance(item, pa.Table))
    for partition, keys in (item for item in held if isinstance(item, _Request)):
        distinct = np.unique(keys)
        found = [vectors[key] for key in distinct.tolist()]
        yield partition, pa.table([distinct, found], schema=_VECTORS)


def _join(
    texts_of: Callable[[Tokenised], tuple[NDArray[np.int64], _Texts]],
    batches: list[Tokenised],
    answers: list[pa.Table],
) -> Iterator[Tokenised]:
    vectors = _by_key(answers)
    for batch in batches:
        rows, texts = texts_of(batch)
        yield _attached(batch, rows, texts.keys, vectors)


def _attached(
    batch: Tokenised, rows: NDArray[np.int64], keys: NDArray[np.int64], by_key: dict[int, bytes]
) -> Tokenised:
    if not len(rows):
        return batch
    found = np.frombuffer(b"".join(by_key[key] for key in keys.tolist()), "<f2").reshape(
        len(rows), -1
    )
    vectors = np.zeros((len(batch.metadata.keys), found.shape[1]), np.float16)
    vectors[rows] = found
    evidence = batch.metadata.evidence._replace(vectors=vectors)
    return batch._replace(metadata=batch.metadata._replace(evidence=evidence))
