"""How well a model predicts documents."""

import math

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.documents import Documents
from ldaspark.arrays.offsets import Integers
from ldaspark.gibbs import fold_in
from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.evidence import Evidence
from ldaspark.model.trained_model import TrainedModel


def _tally(logs: NDArray[np.float64], tokens: int) -> NDArray[np.int64]:
    """Return (tokens, millionths of nats). Each document is rounded alone, so batching cannot matter."""
    return np.array([tokens, np.rint(logs * 1e6).astype(np.int64).sum()])


def completion_logs(
    estimate: Estimate, documents: Documents, evidence: Evidence | None = None
) -> NDArray[np.float64]:
    """Score each document's odd-numbered tokens, under the θ of its even-numbered ones."""
    seen, scored = (documents.keeping(documents.positions() % 2 == parity) for parity in (0, 1))
    theta = fold_in.sparse_mixtures(estimate, seen, evidence)
    return fold_in.log_probabilities(estimate, scored, theta)


def completion(
    estimate: Estimate, documents: Documents, evidence: Evidence | None = None
) -> NDArray[np.int64]:
    return _tally(completion_logs(estimate, documents, evidence), (documents.lengths // 2).sum())


def left_to_right(
    estimate: Estimate, documents: Documents, particles: int, evidence: Evidence | None = None
) -> NDArray[np.int64]:
    return _tally(
        fold_in.left_to_right(estimate, documents, particles, evidence), len(documents.words)
    )


def perplexity(tally: Integers) -> float | None:
    """Return the perplexity of a tally, or None if no token was scored."""
    tokens, micronats = tally
    return math.exp(-micronats / 1e6 / tokens) if tokens else None


def log_prior(model: TrainedModel) -> float:
    """Return Σ β_wk·log φ_wk, as MLlib does, whose concentrations are ours plus one."""
    priors = model.estimate.priors
    total = 0.0
    for topic, phi in enumerate(model.topic_rows()):
        logs = np.log(phi)
        special = priors.special_topics == topic
        extra = (priors.special_beta[special] - priors.beta[topic]) * logs[
            priors.special_words[special]
        ]
        total += priors.beta[topic] * logs.sum() + extra.sum()
    return float(total)
