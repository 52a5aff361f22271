"""How good topics look: coherence from document co-occurrence, exclusivity and diversity."""

import math

import numpy as np
from numpy.typing import NDArray

from ldaspark.model.trained_model import TrainedModel

TOP_WORDS = 10
_DIVERSITY_WORDS = 25


def top_words(model: TrainedModel) -> NDArray[np.int64]:
    return model.ranking[0][:, :TOP_WORDS]


def coherence(together: NDArray[np.int64], n_docs: int) -> dict[str, NDArray[np.float64]]:
    """Return each topic's NPMI and UMass, as means over its pairs of words.

    NPMI is −1 for words that never meet and 1 for words in every document. UMass adds one to a
    pair's count, and takes a word that never occurs as meeting its partner once in the corpus.
    """
    first, second = np.triu_indices(together.shape[1], 1)
    both = together[:, first, second]
    alone = np.diagonal(together, axis1=1, axis2=2)
    umass = np.log((both + 1) / np.where(alone[:, first], alone[:, first], max(n_docs, 1)))
    pairs = max(len(first), 1)
    return {
        "npmi": pairwise_npmi(together, n_docs).sum(axis=1) / pairs,
        "umass": umass.sum(axis=1) / pairs,
    }


def pairwise_npmi(together: NDArray[np.int64], n_docs: int) -> NDArray[np.float64]:
    """Return the NPMI of each topic's pairs of words, in the order of `triu_indices`."""
    first, second = np.triu_indices(together.shape[1], 1)
    both = together[:, first, second]
    alone = np.diagonal(together, axis1=1, axis2=2)
    with np.errstate(all="ignore"):
        joint = both / n_docs
        npmi = np.log(joint * n_docs * n_docs / alone[:, first] / alone[:, second]) / -np.log(joint)
    return np.where(both == 0, -1, np.where(both == n_docs, 1, npmi))


def exclusivity(model: TrainedModel) -> NDArray[np.float64]:
    """Return, for each topic, the mean of φ_wk / Σ_j φ_wj over its top words."""
    counts, samples, priors, mass = model.estimate[:4]
    counted = counts.values / (samples * mass[counts.topics])
    totals = np.bincount(counts.rows(), counted, counts.n_rows) + math.fsum(priors.beta / mass)
    special = (priors.special_beta - priors.beta[priors.special_topics]) / mass[
        priors.special_topics
    ]
    np.add.at(totals, priors.special_words, special)
    return (model.ranking[1][:, :TOP_WORDS] / totals[top_words(model)]).mean(axis=1)


def diversity(model: TrainedModel) -> float:
    """Return the share of distinct words among all topics' top 25."""
    words = model.ranking[0][:, :_DIVERSITY_WORDS]
    return len(np.unique(words)) / words.size
