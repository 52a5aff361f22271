"""A start for more topics than anchors can be solved for: split a coarser model's topics."""

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.documents import Documents
from ldaspark.gibbs import fold_in
from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.kernels.counts import Counts, from_cells

_PASSES = 5
_NO_CHILD = -1


def split(coarse: Estimate, sample: Documents, order: NDArray[np.int64], n_kept: int) -> Counts:
    """Return the sample's counts under the topics of `order`, whose first are the coarse ones.

    Each further topic is anchored by one word of one coarse topic, the commonest such pairs first.
    Where a document uses that word for that topic, all its tokens of the topic go to the new one.
    The first `n_kept` topics are not split.
    """
    n_parents = coarse.priors.n_topics
    draws = np.random.default_rng(0).random(len(sample.words), np.float32)
    parents = fold_in.draw_topics(coarse, sample, draws, _PASSES).astype(np.int64)
    words = sample.words.astype(np.int64)

    pairs, pair_of_token, sizes = np.unique(
        words * n_parents + parents, return_inverse=True, return_counts=True
    )
    ranked = np.argsort(-sizes, kind="stable")
    ranked = ranked[pairs[ranked] % n_parents >= n_kept]
    # A topic's commonest word stays its own anchor.
    _, commonest = np.unique(pairs[ranked] % n_parents, return_index=True)
    anchors = np.delete(ranked, commonest)[: len(order) - n_parents]
    child_of_pair = np.full(len(pairs), _NO_CHILD)
    child_of_pair[anchors] = n_parents + np.arange(len(anchors))

    # Among a document's anchors the rarest wins, since it says the most. It has the highest number.
    uses, use_of_token = np.unique(sample.owners() * n_parents + parents, return_inverse=True)
    topic_of_use = uses % n_parents
    np.maximum.at(topic_of_use, use_of_token, child_of_pair[pair_of_token])

    topics = order[topic_of_use[use_of_token]]
    cells, counts = np.unique(words * len(order) + topics, return_counts=True)
    return from_cells(cells // len(order), cells % len(order), counts, coarse.count_sums.n_rows)
