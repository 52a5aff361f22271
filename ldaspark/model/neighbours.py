"""The documents whose topic mixtures are nearest to a given one."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ldaspark.errors import InputError
from ldaspark.model.folder import reading
from ldaspark.storage.location import Location

_CELLS = 1 << 21  # read at a time


def mixtures(doc_topics: Location, n_topics: int) -> Iterator[tuple[pa.Table, NDArray[np.float64]]]:
    """Yield the rows of doc_topics that have topics, with their mixtures, a batch at a time."""
    with reading(doc_topics):
        for file in doc_topics.parquet_files():
            for batch in file.iter_batches(max(_CELLS // n_topics, 1), use_threads=False):
                rows = pa.table(batch).filter(batch["top_topic"].is_valid())
                if rows["topic_distribution"].null_count:
                    raise InputError(
                        "This needs `topic_distribution`. Train without --no-distributions."
                    )
                theta = pc.list_flatten(rows["topic_distribution"]).to_numpy()
                yield rows, theta.reshape(-1, n_topics)


def nearest(doc_topics: Location, theta: NDArray[np.float64], count: int) -> pa.Table:
    """Return the rows nearest to a mixture, by Σ_k √(θ_k·θ′_k), which is 1 for equal mixtures."""
    if count < 1:
        raise InputError(f"count is {count}, but it should be at least 1.")
    if np.isnan(theta).any():
        raise InputError("The model knows no word of this text. See model.explain(text).unknown.")
    best: list[pa.Table] = []
    for rows, others in mixtures(doc_topics, len(theta)):
        similarity = np.minimum(np.sqrt(others * theta).sum(axis=1), 1)
        rows = rows.drop_columns("topic_distribution").add_column(1, "similarity", [similarity])
        table = pa.concat_tables([*best, rows])
        ties = [] if pa.types.is_nested(table["doc_id"].type) else [("doc_id", "ascending")]
        keys = pa.table({"similarity": table.column(1), "doc_id": table["doc_id"]})
        best = [table.take(pc.sort_indices(keys, [("similarity", "descending"), *ties])[:count])]
    return best[0]
