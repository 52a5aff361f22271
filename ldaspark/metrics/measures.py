"""A model's measures on some documents: whole-number tallies of batches, and what their sum says."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.corpus.batches import Encoded
from ldaspark.gibbs.cooccurrence import pair_counts
from ldaspark.gibbs.estimate import Estimate
from ldaspark.metrics import coherence, perplexity
from ldaspark.model.trained_model import TrainedModel

Tally = dict[str, Any]


class PreviousModel(NamedTuple):
    """A previous model, to be scored on the held-out tokens whose words both know, without vectors."""

    ids: NDArray[np.int32]  # of our words in its vocabulary, or −1
    ours: Estimate
    theirs: Estimate

    @classmethod
    def of(cls, model: TrainedModel, previous: TrainedModel) -> "PreviousModel":
        ids = previous.encoder.ids_of_foreign_words(model.vocabulary)
        ours = model.estimate.within(np.flatnonzero(ids >= 0))
        # Scored as the new model is, or the ratio would partly measure the way of scoring.
        return cls(
            ids,
            ours,
            previous.estimate.within(np.unique(ids[ids >= 0]))._replace(scoring=ours.scoring),
        )


class Measuring(NamedTuple):
    """The function that tallies a batch: coherence in all documents, and perplexity in held-out ones."""

    estimate: Estimate
    top_words: NDArray[np.int64]
    particles: int = 0
    previous: PreviousModel | None = None

    def tally(self, batch: Encoded) -> Tally:
        counted = ~batch.metadata.left_out
        documents = batch.documents if counted.all() else batch.documents.take(counted)
        held_out = batch.metadata.held_out & counted
        scored = batch.documents.take(held_out)
        evidence = batch.metadata.evidence.take(held_out)
        tally = {
            "together": pair_counts(documents, self.top_words, self.estimate.count_sums.n_rows),
            "documents": np.count_nonzero(documents.lengths),
            "known": len(scored.words),
            "unknown": batch.n_unknown[held_out].sum(),
            "completion": perplexity.completion(self.estimate, scored, evidence),
        }
        if self.particles:
            tally["in_order"] = perplexity.left_to_right(
                self.estimate, scored, self.particles, evidence
            )
        if previous := self.previous:
            shared = scored.keeping(previous.ids[scored.words] >= 0)
            tally["ours"] = perplexity.completion(previous.ours, shared)
            tally["theirs"] = perplexity.completion(
                previous.theirs, shared._replace(words=previous.ids[shared.words])
            )
        return tally


class Measures(NamedTuple):
    overall: dict[str, float | None]
    by_topic: dict[str, NDArray[np.float64]]


def measures_of(tally: Tally, model: TrainedModel) -> Measures:
    by_topic = coherence.coherence(tally["together"], int(tally["documents"]))
    by_topic["exclusivity"] = coherence.exclusivity(model)
    overall: dict[str, float | None] = {"perplexity": perplexity.perplexity(tally["completion"])}
    if "in_order" in tally:
        overall["left_to_right_perplexity"] = perplexity.perplexity(tally["in_order"])
    overall |= {name: float(values.mean()) for name, values in by_topic.items()}
    overall |= {
        "diversity": coherence.diversity(model),
        "known_tokens": int(tally["known"]),
        "unknown_tokens": int(tally["unknown"]),
    }
    if "ours" in tally:
        ours, theirs = (perplexity.perplexity(tally[name]) for name in ("ours", "theirs"))
        overall["perplexity_ratio"] = ours / theirs if ours and theirs else None
    return Measures(overall, by_topic)
