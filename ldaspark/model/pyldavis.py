"""A model in the form that pyLDAvis takes."""

from typing import Any

import numpy as np

from ldaspark.model import store
from ldaspark.model.folder import Place


def arguments(folder: Place, max_documents: int) -> dict[str, Any]:
    """Rows with no topics are left out: pyLDAvis refuses a mixture that does not sum to 1."""
    model = store.load(folder)
    files = (folder / "doc_topics").parquet_files()
    columns = ["topic_distribution", "n_tokens"]
    mixtures, lengths, taken = [], [], 0
    for batch in (batch for file in files for batch in file.iter_batches(2000, columns=columns)):
        scored = batch.drop_null().slice(0, max_documents - taken)
        mixtures.append(scored[0].flatten().to_numpy().reshape(-1, model.n_topics))
        lengths.append(scored[1].to_numpy())
        taken += len(scored)
        if taken >= max_documents:
            break
    return {
        "topic_term_dists": model.topic_word,
        "doc_topic_dists": np.concatenate(mixtures),
        "doc_lengths": np.concatenate(lengths),
        "vocab": model.vocabulary,
        "term_frequency": model.word_counts,
    }
