"""The table of the topics' hierarchy."""

from collections import Counter

import pyarrow as pa

from ldaspark.model.names import distinct_words
from ldaspark.model.trained_model import TrainedModel
from ldaspark.model.tree import joins_of

_NAME_WORDS = 3
_KEPT_WORDS = 30


def table(model: TrainedModel) -> pa.Table:
    """Return a row for each topic, and one for each family, which is named by its commonest words."""
    joins = joins_of(model)
    shares = model.shares.tolist()
    names = list(model.names)
    parents: list[int | None] = [None] * (model.n_topics + len(joins))
    words = model.ranking[0][:, :_KEPT_WORDS]
    probabilities = model.ranking[1][:, :_KEPT_WORDS]
    # A word that other topics have as well says less about a family.
    weights = probabilities * model.shares[:, None]
    weights = (
        weights * (weights * model.word_counts.sum() / model.word_counts[words].clip(1)) ** 0.5
    )
    held = {
        topic: Counter(dict(zip(words[topic].tolist(), weights[topic].tolist(), strict=True)))
        for topic in range(model.n_topics)
    }
    for node, (first, second, _) in enumerate(joins, model.n_topics):
        parents[first] = parents[second] = node
        shares.append(shares[first] + shares[second])
        commonest = (held.pop(first) + held.pop(second)).most_common(_KEPT_WORDS)
        held[node] = Counter(dict(commonest))
        names.append(
            " ".join(distinct_words(model.vocabulary[w] for w, _ in commonest)[:_NAME_WORDS])
        )
    return pa.table(
        {
            "node": pa.array(range(len(parents)), pa.int32()),
            "parent": pa.array(parents, pa.int32()),
            "topic": pa.array([*model.topic_ids, *[None] * len(joins)], pa.int32()),
            "name": names,
            "share": shares,
            "height": [*[0.0] * model.n_topics, *(join.height for join in joins)],
        }
    )
