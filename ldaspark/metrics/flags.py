"""Which topics to distrust, and which to merge or split."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ldaspark.gibbs.documents import Documents, mixed, starts_of
from ldaspark.metrics import coherence
from ldaspark.metrics.matching import Nearest
from ldaspark.metrics.measures import Tally
from ldaspark.model.trained_model import TrainedModel

_TINY = 0.1
_DUPLICATE = 0.8
_MERGEABLE = 0.55
_FEW_DOCUMENTS = 8
_BLOCK = 4  # tokens in a row
_SPLIT_GAP = 0.25  # of NPMI, within two groups of words and between them
_SHUNNING = -0.15
_SUGGESTIONS = 10


def carriers(
    positions: NDArray[np.int64],
    tokens: NDArray[np.float64],
    copies: NDArray[np.int64],
    n_topics: int,
) -> Tally:
    """Tally how each topic's tokens are spread over documents.

    Each entry is one document's tokens in one topic, with the number of rows that have its text.
    """
    whole = np.rint(tokens).astype(np.int64)
    values = {
        "mass": whole,
        "squares": whole * whole,
        "in_copies": whole * (copies - 1) * 1000 // copies,
    }
    sums = {name: np.zeros(n_topics, np.int64) for name in values}
    for name, own in values.items():
        np.add.at(sums[name], positions, own)
    return sums


def by_words(
    model: TrainedModel, npmi: NDArray[np.float64], nearest: Nearest
) -> dict[str, NDArray[np.bool_]]:
    """Return the flags that need no documents."""
    return {
        "tiny": model.shares < _TINY / model.n_topics,
        "duplicate": nearest.similarities >= _DUPLICATE,
        "incoherent": npmi < 0,
    }


def by_documents(
    model: TrainedModel, tally: Tally, typical: Mapping[int, Sequence[NDArray[np.int32]]]
) -> dict[str, NDArray[np.bool_]]:
    """`typical` has the words of distinct documents that have much of a topic, by its position."""
    mass = tally["mass"].astype(float)
    top = coherence.top_words(model)
    effective = mass * mass / np.maximum(tally["squares"], 1)
    return {
        "boilerplate": np.array(
            [_is_a_block(top[k], typical.get(k, ())) for k in range(model.n_topics)]
        ),
        "few_documents": (mass > 0)
        & (effective < min(_FEW_DOCUMENTS, tally["documents"] / model.n_topics / 4)),
        "copies": tally["in_copies"] / 1000 > mass / 2,
    }


def as_lists(flags: Mapping[str, NDArray[np.bool_]]) -> list[list[str]]:
    return [
        [name for name, found in zip(flags, row, strict=True) if found]
        for row in zip(*flags.values(), strict=True)
    ]


def _is_a_block(top: NDArray[np.int64], documents: Sequence[NDArray[np.int32]]) -> bool:
    """Whether most top words lie in runs of words that many of the documents have, word for word."""
    if not documents:
        return False
    bag = Documents(starts_of(np.array([*map(len, documents)])), np.concatenate(documents))
    firsts = np.flatnonzero(bag.positions() + _BLOCK <= bag.lengths[bag.owners()])
    runs = bag.words[firsts[:, None] + np.arange(_BLOCK)]
    keys = np.zeros(len(firsts), np.uint64)
    for words in runs.T:
        keys = mixed(keys + words.astype(np.uint64) + np.uint64(1))
    _, examples, codes = np.unique(keys, return_index=True, return_inverse=True)
    counts = Documents(
        starts_of(np.maximum(bag.lengths - _BLOCK + 1, 0)), codes.astype(np.int32)
    ).doc_counts(len(examples))
    common = np.sort(runs[examples[counts >= max(4, len(documents) / 3)]])
    return bool(np.isin(top, common[np.diff(common).all(axis=1)]).mean() > 0.5)


def suggestions(model: TrainedModel, tally: Tally, nearest: Nearest) -> dict[str, Any]:
    """In the form of an edits file, the likeliest first. No topic comes twice."""
    ids = model.topic_ids
    shares = model.shares
    used = set(np.flatnonzero(~model.shown).tolist())
    merges = []
    for topic in np.argsort(-nearest.similarities, kind="stable").tolist():
        pair = sorted([topic, int(nearest.positions[topic])], key=lambda each: -shares[each])
        if nearest.similarities[topic] >= _MERGEABLE and used.isdisjoint(pair):
            merges.append([ids[each] for each in pair])
            used.update(pair)
    gaps = _split_gaps(tally["together"], int(tally["documents"]))
    splits = [
        ids[topic]
        for topic in np.argsort(-gaps, kind="stable").tolist()
        if gaps[topic] >= _SPLIT_GAP
        and topic not in used
        and ids[topic] not in model.merged
        and shares[topic] > 0.5 / len(ids)
    ]
    return {"merge": merges[:_SUGGESTIONS], "split": splits[:_SUGGESTIONS]}


def _split_gaps(together: NDArray[np.int64], n_docs: int) -> NDArray[np.float64]:
    """For the best parting of the top words, how much more each side meets itself than the other."""
    count = together.shape[1]
    npmi = np.maximum(coherence.pairwise_npmi(together, n_docs), -0.2)
    first, second = np.triu_indices(count, 1)
    best = np.zeros(len(together))
    for sides in np.arange(1 << count >> 1)[:, None] >> np.arange(count) & 1:
        if 2 <= sides.sum() <= count - 2:
            left, across, right = (
                npmi[:, sides[first] + sides[second] == each].mean(axis=1) for each in range(3)
            )
            # Two words can be a mere name, unless they also shun the others.
            counts = (across < _SHUNNING) | (2 < sides.sum() < count - 2)
            best = np.maximum(best, (np.minimum(left, right) - across) * counts)
    return best
