"""Measures of a model on a DataFrame of encoded documents."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import DataFrame

from ldaspark.gibbs.shard import Documents
from ldaspark.metrics import coherence, perplexity
from ldaspark.model.topic_model import TopicModel
from ldaspark.spark.batches import documents_of, share, sum_arrays


class Measures(NamedTuple):
    overall: dict[str, Any]
    by_topic: dict[str, NDArray[np.float64]]


def _selected(documents: Documents, chosen: NDArray[np.bool_]) -> Documents:
    return Documents(
        np.append(0, np.cumsum(documents.lengths[chosen])),
        documents.words[np.repeat(chosen, documents.lengths)],
    )


def measure(frame: DataFrame, model: TopicModel, particles: int = 0) -> Measures:
    """Coherence is counted in all documents with words, and perplexity in those with `held_out`."""
    top, n_words = coherence.top_words(model), len(model.vocabulary)
    shared = share(frame.sparkSession, model.estimate)

    def count(batch: pa.RecordBatch) -> list[Any]:
        documents, held_out = documents_of(batch), batch["held_out"].to_numpy(zero_copy_only=False)
        scored, nothing = _selected(documents, held_out), (0, 0)
        return [
            coherence.cooccurrence(documents, top, n_words),
            [
                np.count_nonzero(documents.lengths),
                len(scored.words),
                batch["n_unknown"].to_numpy()[held_out].sum(),
            ],
            perplexity.completion(shared(), scored) if held_out.any() else nothing,
            perplexity.left_to_right(shared(), scored, particles) if particles else nothing,
        ]

    shapes: list[tuple[int, ...]] = [(*top.shape, top.shape[1]), (3,), (2,), (2,)]
    together, sizes, completion, in_order = sum_arrays(
        frame.select("words", "held_out", "n_unknown"), shapes, count
    )
    n_docs, known, unknown = sizes.tolist()
    by_topic = coherence.coherence(together, n_docs) | {"exclusivity": coherence.exclusivity(model)}
    overall = {
        "perplexity": perplexity.perplexity(completion),
        **({"left_to_right_perplexity": perplexity.perplexity(in_order)} if particles else {}),
        **{name: float(values.mean()) for name, values in by_topic.items()},
        "diversity": coherence.diversity(model),
        "known_tokens": known,
        "unknown_tokens": unknown,
    }
    return Measures(overall, by_topic)


def perplexity_ratio(frame: DataFrame, model: TopicModel, previous: TopicModel) -> float | None:
    """The model's over the previous one's, on the held-out tokens whose words both know."""
    theirs = previous.encoder.ids(model.vocabulary)
    known = theirs >= 0
    estimates = (
        model.estimate.within(np.flatnonzero(known)),
        previous.estimate.within(np.unique(theirs[known])),
    )
    shared = share(frame.sparkSession, (theirs, estimates))

    def count(batch: pa.RecordBatch) -> list[Any]:
        ids, (today, before) = shared()
        documents = documents_of(batch)
        documents = documents.keeping(ids[documents.words] >= 0)
        translated = documents._replace(words=ids[documents.words])
        return [perplexity.completion(today, documents), perplexity.completion(before, translated)]

    tallies = sum_arrays(frame.where("held_out").select("words"), [(2,), (2,)], count)
    ours, earlier = map(perplexity.perplexity, tallies)
    return ours / earlier if ours and earlier else None
