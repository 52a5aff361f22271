"""A start from labels: their topics get the documents that lean to them, and free topics the rest."""

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.documents import Documents
from ldaspark.gibbs import anchors
from ldaspark.gibbs.classifier import Classifier
from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.evidence import LEANINGS, WHOLE, Evidence
from ldaspark.gibbs.kernels.counts import add, from_cells
from ldaspark.gibbs.priors import Priors

_SURE = 0.5


def start(
    classifier: Classifier,
    sample: Documents,
    evidence: Evidence,
    word_counts: NDArray[np.int64],
    prior_shape: Priors,
) -> Estimate:
    n_words = len(word_counts)
    n_topics = prior_shape.n_topics
    leanings = classifier.leanings(sample, evidence).labels
    is_sure = leanings[:, LEANINGS] >= _SURE * WHOLE
    sure = sample.take(is_sure)
    cells = sure.words.astype(np.int64) * n_topics + leanings[is_sure, 0][sure.owners()]
    cells, counts = np.unique(cells, return_counts=True)
    tables = [from_cells(cells // n_topics, cells % n_topics, counts, n_words)]

    free = np.setdiff1d(np.arange(n_topics), classifier.topics)
    if len(free):
        rest = sample.take(~is_sure)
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
