"""Groups of novel documents, by the surging words that they share."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.arrays.documents import Documents
from ldaspark.arrays.offsets import starts_of
from ldaspark.corpus.carried_texts import passages
from ldaspark.corpus.columns import Columns
from ldaspark.metrics.novelty import Surges
from ldaspark.model.themes import themes
from ldaspark.model.trained_model import TrainedModel
from ldaspark.tables.doc_topics import Scored

_SAMPLE = 10_000
_THEMES = 30
_WORDS = 10
_EXAMPLES = 5
_EXCERPT = 300  # characters
_LEAST_SURGE = 0.02  # of a document's tokens
_LEAST_TOKENS = 5  # beyond what was expected, in a whole theme


def novel_rows(scored: Scored) -> NDArray[np.int64]:
    return np.flatnonzero(
        scored.surge > _LEAST_SURGE * (scored.documents.lengths + scored.n_unknown)
    )


def candidates(scored: Scored, columns: Columns, model: TrainedModel) -> pa.Table:
    """Return the documents that have surging words. `merge` keeps a sample of them."""
    rows = novel_rows(scored)
    assert scored.surging
    return pa.table(
        {
            "digest": scored.metadata.digests[rows],
            "doc_id": scored.metadata.ids.take(rows),
            "novelty": scored.novelty(model)[rows],
            "words": pa.ListArray.from_arrays(*scored.surging.take(rows)),
            "excerpt": pa.array(
                passages(scored.metadata, rows, columns, model.rules, _EXCERPT), pa.string()
            ),
        }
    )


def merge(tables: Sequence[pa.Table]) -> pa.Table:
    table = pa.concat_tables(tables)
    return table.take(np.argsort(table["digest"].to_numpy(), kind="stable")[:_SAMPLE])


def table(sample: pa.Table, n_novel: int, surges: Surges) -> pa.Table:
    """Return a row for each theme. `sample` is of `n_novel` documents."""
    sample = merge([sample])
    lists = sample["words"].combine_chunks()
    documents = Documents(starts_of(lists.value_lengths().to_numpy()), lists.flatten().to_numpy())
    found: list[dict[str, object]] = []
    for rows, counts in themes(documents, surges.weights, _THEMES):
        weights = counts * surges.weights
        if weights.sum() < _LEAST_TOKENS:
            continue
        # A word that is nearly all new says more than a common one that has merely risen.
        best = np.argsort(-weights * surges.weights**4, kind="stable")[
            : min(_WORDS, np.count_nonzero(weights))
        ]
        own = documents.take(rows)
        scores = np.bincount(own.owners(), weights[own.words], len(rows)) / np.sqrt(own.lengths)
        ranked = sample.take(rows[np.argsort(-scores, kind="stable")])
        distinct = {row["excerpt"]: row["doc_id"] for row in reversed(ranked[:50].to_pylist())}
        examples = list(dict.fromkeys(ranked["excerpt"][:50].to_pylist()))[:_EXAMPLES]
        found.append(
            {
                "theme": len(found),
                "documents": round(len(rows) * n_novel / len(sample)),
                "top_words": [surges.words[word] for word in best],
                "examples": examples,
                "example_ids": [distinct[text] for text in examples],
                "novelty": float(ranked["novelty"].to_numpy().mean()),
            }
        )
    fields = {
        "theme": pa.int32(),
        "documents": pa.int64(),
        "top_words": pa.list_(pa.string()),
        "examples": pa.list_(pa.string()),
        "example_ids": pa.list_(sample["doc_id"].type),
        "novelty": pa.float64(),
    }
    return pa.Table.from_pylist(found, pa.schema(fields))
