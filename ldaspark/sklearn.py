"""A stand-in for scikit-learn's `LatentDirichletAllocation`, which also takes texts."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from ldaspark import api
from ldaspark.arrays.documents import Documents
from ldaspark.backends.local.local_backend import local_backend
from ldaspark.commands.train_on_counts import train_on_bags
from ldaspark.corpus.encoding import from_counts
from ldaspark.errors import InputError
from ldaspark.gibbs import fold_in
from ldaspark.gibbs.evidence import Evidence
from ldaspark.gibbs.priors import Steer
from ldaspark.inputs.memory import Data, documents_of
from ldaspark.metrics import perplexity
from ldaspark.passes.count_vectors import Bags
from ldaspark.settings import SamplerSettings

_ROWS = 5000  # of a batch
_PARTICLES = 10
_OUR_NAMES = {
    "topics": "n_components",
    "iterations": "max_iter",
    "alpha": "doc_topic_prior",
    "beta": "topic_word_prior",
}


class LDA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """LDA by Gibbs sampling. `max_iter` counts sweeps, and `settings` holds any others of ldaspark's.

    Without `max_iter`, the sweeps follow from the size of the corpus, as the job's do.
    A prior that is given stays fixed; otherwise both are annealed and then learned.
    """

    def __init__(
        self,
        n_components: int = 10,
        *,
        doc_topic_prior: float | None = None,
        topic_word_prior: float | None = None,
        max_iter: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        settings: dict[str, object] | None = None,
    ) -> None:
        self.n_components = n_components
        self.doc_topic_prior = doc_topic_prior
        self.topic_word_prior = topic_word_prior
        self.max_iter = max_iter
        self.random_state = random_state
        self.settings = settings

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.input_tags.categorical = True  # the only way to say that counts are whole
        return tags

    def fit(self, X: Data, y: object = None) -> Self:
        values = self._values()
        if (texts := _texts(X)) is not None:
            self.__dict__.pop("n_features_in_", None)
            self.model_ = api.fit(
                texts, self.n_components, **{k: v for k, v in values.items() if k != "topics"}
            )
        else:
            counts = self._counts(X, reset=True)
            settings = SamplerSettings.of(values)
            firsts = range(0, counts.shape[0], _ROWS)
            if self.n_components == 1:  # of no use, but scikit-learn allows it
                settings = settings.model_copy(update={"topics": 1})
            with local_backend() as backend:
                bags = backend.parallelize([[at] for at in firsts]).map(
                    lambda at: Bags(_documents(counts[at : at + _ROWS]))
                )
                self.model_ = train_on_bags(
                    backend, bags, counts.shape[1], settings, [Steer()] * settings.topics
                )
        model = self.model_
        self.components_ = model.topic_word * model.estimate.topic_mass[:, None]
        self.doc_topic_prior_ = float(model.mean_alpha.mean())
        self.topic_word_prior_ = float(model.estimate.priors.beta.mean())
        self.n_iter_ = model.metadata.sweeps
        self._n_features_out = model.n_topics
        return self

    def transform(self, X: Data) -> NDArray[np.float64]:
        """Return each document's mixture. One with no known word gets the prior's mean."""
        parts = [fold_in.mixtures(self.model_.estimate, *part) for part in self._encoded(X)]
        return np.concatenate([np.empty((0, self.model_.n_topics)), *parts])

    def score(self, X: Data, y: object = None) -> float:
        """Return the left-to-right estimate of the log-likelihood, where scikit-learn gives a bound."""
        return float(self._tally(X)[1] / 1e6)

    def perplexity(self, X: Data) -> float:
        return perplexity.perplexity(self._tally(X)) or float("nan")

    def _tally(self, X: Data) -> NDArray[np.int64]:
        tallies = (
            perplexity.left_to_right(
                self.model_.estimate, documents.scrambled(), _PARTICLES, evidence
            )
            for documents, evidence in self._encoded(X)
        )
        return sum(tallies, np.zeros(2, np.int64))

    def _values(self) -> dict[str, Any]:
        values = {ours: getattr(self, theirs) for ours, theirs in _OUR_NAMES.items()}
        if self.doc_topic_prior is not None or self.topic_word_prior is not None:
            values["priors"] = "fixed"
        seed = self.random_state or 0
        values["seed"] = (
            seed if isinstance(seed, int | np.integer) else check_random_state(seed).randint(2**31)
        )
        values["topics"] = 2 if self.n_components == 1 else self.n_components
        try:
            SamplerSettings.of(values)
        except InputError as error:
            message = str(error)
            for ours, theirs in _OUR_NAMES.items():
                message = message.replace(f"--{ours}", theirs)
            raise InputError(message) from None
        return values | (self.settings or {})

    def _counts(self, X: Data, reset: bool) -> sparse.csr_array:
        counts = validate_data(self, X, reset=reset, accept_sparse="csr")
        check_non_negative(counts, "LDA")
        return sparse.csr_array(counts, copy=True)

    def _encoded(self, X: Data) -> Iterable[tuple[Documents, Evidence | None]]:
        check_is_fitted(self)
        texts = _texts(X)
        if (texts is None) != hasattr(self, "n_features_in_"):
            fitted = "texts" if texts is None else "a matrix of counts"
            raise InputError(f"This LDA was fitted on {fitted}. Pass the same kind of input.")
        if texts is None:
            return [(_documents(self._counts(X, reset=False)), None)]
        return self.model_.encoded(texts)


def _texts(X: Data) -> list[object] | None:
    """Return the input as a list of texts, or None if it should hold counts."""
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if sparse.issparse(X) or (len(shape) > 1 and shape[1] != 1) or not hasattr(X, "__len__"):
        return None
    rows = documents_of(X)
    firsts = (
        row if isinstance(row, str) or not hasattr(row, "__iter__") else next(iter(row), None)
        for row in rows
    )
    return rows if any(isinstance(first, str) for first in firsts) else None


def _documents(counts: sparse.csr_array) -> Documents:
    counts.sum_duplicates()
    return from_counts(counts.indptr, counts.indices, counts.data)
