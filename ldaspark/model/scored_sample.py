"""A sample of the training text, scored by a new model, which its families and names are made from."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ldaspark.arrays.documents import Documents
from ldaspark.corpus.collocations import Collocations
from ldaspark.gibbs import fold_in
from ldaspark.gibbs.document_priors import are_short
from ldaspark.gibbs.evidence import Evidence
from ldaspark.gibbs.kernels.theta import Mixtures
from ldaspark.model.contexts import contexts
from ldaspark.model.generated_names import Usage
from ldaspark.model.trained_model import TrainedModel

_TOKENS_A_TOPIC = 3000
_MIN_TOKENS = 300_000
_MAX_DOCUMENTS = 300  # that one name is judged by


class TextSample(NamedTuple):
    documents: Documents  # in an order that looks random
    evidence: Evidence
    collocations: Collocations


class ScoredSample:
    """Nothing is computed until it is needed, since most nights bring no new topic."""

    def __init__(self, model: TrainedModel, sample: TextSample) -> None:
        wanted = max(_TOKENS_A_TOPIC * model.n_topics, _MIN_TOKENS)
        n_documents = int(np.searchsorted(sample.documents.starts[:-1], wanted))
        self._model = model
        self._documents = sample.documents.between(0, n_documents)
        self._evidence = sample.evidence.take(slice(n_documents))
        self._collocations = sample.collocations
        self.has_short_texts = are_short(sample.documents)

    @cached_property
    def contexts(self) -> sparse.csr_array:
        return contexts(self._model, self._theta, self._documents.lengths)

    def usage_of_topic(self, position: int, family_positions: NDArray[np.int64]) -> Usage:
        is_led = self._top_topics == position
        is_in_family = (family_positions == family_positions[position])[self._top_topics]
        return self._usage(is_led, is_in_family & ~is_led)

    def usage_of_family(self, position: int, family_positions: NDArray[np.int64]) -> Usage:
        is_led = (family_positions == position)[self._top_topics]
        return self._usage(is_led, np.zeros_like(is_led))

    def _usage(self, is_led: NDArray[np.bool_], is_sibling: NDArray[np.bool_]) -> Usage:
        own, siblings = (
            self._documents.take(np.flatnonzero(each)[:_MAX_DOCUMENTS])
            for each in (is_led, is_sibling)
        )
        return Usage(own, int(is_led.sum()), siblings, self._doc_counts, self._collocations)

    @cached_property
    def _theta(self) -> Mixtures:
        return fold_in.sparse_mixtures(self._model.estimate, self._documents, self._evidence)

    @cached_property
    def _top_topics(self) -> NDArray[np.int64]:
        return self._theta.largest(1)[0][:, 0]

    @cached_property
    def _doc_counts(self) -> NDArray[np.int64]:
        return self._documents.doc_counts(len(self._model.vocabulary))
