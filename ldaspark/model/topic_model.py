"""The model that `ldaspark.load` returns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ldaspark.errors import InputError
from ldaspark.gibbs import fold_in
from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.shard import Documents
from ldaspark.text.rules import TextRules
from ldaspark.text.tokenizer import Tokenizer, pack
from ldaspark.text.vocabulary import Encoder

RANKED_WORDS = 100


@dataclass(frozen=True, eq=False, repr=False)
class TopicModel:
    """Arrays over topics are in order of position; `topic_ids` gives each position's id."""

    vocabulary: list[str]
    word_counts: NDArray[np.int64]
    rules: TextRules
    estimate: Estimate
    topic_ids: list[int]
    names: list[str]
    steered_as: list[str | None]  # each topic's name in the topics file
    manifest: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<TopicModel of {self.n_topics} topics over {len(self.vocabulary):,} words>"

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached, which may be a dense K x W table."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @property
    def n_topics(self) -> int:
        return len(self.topic_ids)

    @property
    def shares(self) -> NDArray[np.float64]:
        """Each topic's share of the training tokens."""
        return self.estimate.shares

    @property
    def mean_alpha(self) -> NDArray[np.float64]:
        """α for a training document of average length."""
        priors = self.estimate.priors
        mean_length = self.word_counts.sum() / self.manifest["corpus"]["documents"]
        return priors.alpha * (mean_length if priors.by_length else 1)

    @cached_property
    def topic_word(self) -> NDArray[np.float64]:
        """φ: K x W, with rows that sum to 1."""
        return self.estimate.rows(np.arange(len(self.vocabulary))).T

    def top_words(self, count: int = 10) -> list[list[str]]:
        """Each topic's likeliest words."""
        ranked = self.ranking[0] if count <= RANKED_WORDS else self.ranked(count)[0]
        return [[self.vocabulary[word] for word in words[:count]] for words in ranked]

    def infer(self, texts: Iterable[str | Sequence[str] | None]) -> NDArray[np.float64]:
        """One topic mixture for each text or list of tokens; NaN where no word is known."""
        if isinstance(texts, str):
            raise InputError("infer takes a list of texts. Write infer([text]).")
        documents = Documents.from_bytes(self.encoder([*map(self._packed, texts)])[0])
        theta = fold_in.mixtures(self.estimate, documents)
        theta[documents.lengths == 0] = np.nan
        return theta

    def _packed(self, text: Any) -> bytes:
        if isinstance(text, str):
            return self._tokenizer(text)
        if isinstance(text, bytes):
            raise InputError("infer takes text, not bytes. Decode them first.")
        return pack(text) if isinstance(text, Iterable) else b""  # None, or pandas's NaN

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(self.rules)

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.rules, self.vocabulary)

    @cached_property
    def ranking(self) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        return self.ranked(RANKED_WORDS)

    def ranked(self, count: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Each topic's likeliest word ids, ties going to the lower id, and their probabilities."""
        count = min(count, len(self.vocabulary))
        words = np.empty((self.n_topics, count), np.int64)
        probabilities = np.empty(words.shape)
        for topic, phi in enumerate(self.topic_rows()):
            cut = -np.partition(-phi, count - 1)[count - 1]
            best = np.append(np.flatnonzero(phi > cut), np.flatnonzero(phi == cut)[:count])
            words[topic] = best[np.argsort(-phi[best], kind="stable")[:count]]
            probabilities[topic] = phi[words[topic]]
        return words, probabilities

    def topic_rows(self) -> Iterator[NDArray[np.float64]]:
        """The rows of `topic_word`, one at a time."""
        priors, by_topic = self.estimate.priors, self.mean_counts()
        for topic, mass in enumerate(self.estimate.topic_mass):
            row, special = (
                np.full(len(self.vocabulary), priors.beta[topic]),
                priors.special_topics == topic,
            )
            row[priors.special_words[special]] = priors.special_beta[special]
            cells = slice(*by_topic.indptr[topic : topic + 2])
            row[by_topic.indices[cells]] += by_topic.data[cells]
            yield row / mass

    def mean_counts(self) -> sparse.csc_array:
        """n_wk averaged over the samples, W x K."""
        starts, topics, values = self.estimate.count_sums
        shape = len(self.vocabulary), self.n_topics
        return sparse.csr_array((values / self.estimate.samples, topics, starts), shape).tocsc()
