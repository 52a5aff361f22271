"""A start from labels: their topics get the documents that lean to them, and free topics the rest."""

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.documents import Documents
from ldaspark.gibbs import anchors
from ldaspark.gibbs.classifier import Classifier
from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.evidence import LABEL_WEIGHT_SCALE, MAX_PRIOR_TOPICS, Evidence
from ldaspark.gibbs.kernels.counts import add, from_cells
from ldaspark.gibbs.priors import Priors

_MIN_CONFIDENCE = 0.5


def start(
    classifier: Classifier,
    sample: Documents,
    evidence: Evidence,
    word_counts: NDArray[np.int64],
    prior_shape: Priors,
) -> Estimate:
    n_words = len(word_counts)
    n_topics = prior_shape.n_topics
    topic_priors = classifier.topic_priors(sample, evidence).labels
    is_confident = topic_priors[:, MAX_PRIOR_TOPICS] >= _MIN_CONFIDENCE * LABEL_WEIGHT_SCALE
    confident = sample.take(is_confident)
    cells = (
        confident.words.astype(np.int64) * n_topics
        + topic_priors[is_confident, 0][confident.owners()]
    )
    cells, counts = np.unique(cells, return_counts=True)
    tables = [from_cells(cells // n_topics, cells % n_topics, counts, n_words)]

    free = np.setdiff1d(np.arange(n_topics), classifier.topics)
    if len(free):
        rest = sample.take(~is_confident)
        found = anchors.start(
            rest, np.bincount(rest.words, minlength=n_words), prior_shape.of_topics(free)
        )
        if found:
            sums = found.count_sums
            tables.append(
                sums._replace(
                    topics=free[sums.topics].astype(np.uint16), values=sums.values // found.samples
                )
            )
    priors = prior_shape.with_totals(np.full(n_topics, 0.05 * n_words))
    return Estimate.of(add(tables, n_topics), 1, priors)
