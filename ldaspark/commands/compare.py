"""Two models compared, by their assignments and by their words."""

import logging
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.execution.backend import Backend
from ldaspark.execution.dataset import Dataset
from ldaspark.execution.file_sources import stored_table
from ldaspark.metrics.variation import variation
from ldaspark.model.matching import match, recurrence
from ldaspark.model.trained_model import TrainedModel
from ldaspark.tables import assignments

log = logging.getLogger(__name__)

_NODE_TOKENS = 5_000_000


def compare(backend: Backend, ours: TrainedModel, theirs: TrainedModel) -> dict[str, Any]:
    table = contingency(backend, ours, theirs)
    shared = int(table.sum())
    if shared < max(ours.word_counts.sum(), theirs.word_counts.sum()):
        log.warning(
            f"The corpora differ: variation of information covers the {shared:,} tokens in both."
        )
    pairs = match(ours, theirs)
    matches = [
        {
            "first": ours.topic_ids[pair.first],
            "second": theirs.topic_ids[pair.second],
            "first_name": ours.names[pair.first],
            "second_name": theirs.names[pair.second],
            "similarity": pair.similarity,
        }
        for pair in pairs
    ]
    bits = variation(table)
    return (bits if shared else dict.fromkeys(bits)) | {
        "shared_tokens": shared,
        "mean_similarity": float(np.mean([pair.similarity for pair in pairs])),
        "recurrence": recurrence(ours.top_words(), theirs.top_words()),
        "matches": matches,
    }


def assignments_of(backend: Backend, model: TrainedModel) -> Dataset[pa.Table]:
    stored = stored_table(backend, model.table_location(assignments.NAME))
    return stored.read(assignments.schema(stored.schema.field("doc_id").type))


def contingency(backend: Backend, ours: TrainedModel, theirs: TrainedModel) -> NDArray[np.int64]:
    nodes = int(ours.word_counts.sum() + theirs.word_counts.sum()) // _NODE_TOKENS + 1
    first, second = (
        assignments_of(backend, model).map_partitions(partial(_scatter, side, nodes))
        for side, model in enumerate((ours, theirs))
    )
    shared = backend.broadcast(
        (ours.encoder.ids_of_foreign_words(theirs.vocabulary), [ours.topic_ids, theirs.topic_ids])
    )
    nothing = np.zeros((ours.n_topics, theirs.n_topics), np.int64)

    def count(items: Iterable[tuple[int, pa.Table]]) -> Iterator[NDArray[np.int64]]:
        sides: tuple[list[pa.Table], ...] = [], []
        for side, table in items:
            sides[side].append(table)
        if all(sides):
            yield assignments.contingency([*map(pa.concat_tables, sides)], *shared())

    return nothing + first.union(second).shuffle(nodes).map_partitions(count).reduce(sum)  # type: ignore[arg-type]


def _scatter(
    side: int, nodes: int, tables: Iterable[pa.Table]
) -> Iterator[tuple[int, tuple[int, pa.Table]]]:
    for table in tables:
        targets = table["doc_hash"].to_numpy() % nodes
        for node in np.unique(targets).tolist():
            yield node, (side, table.take(np.flatnonzero(targets == node)))
