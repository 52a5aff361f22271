"""The table of the topics' hierarchy."""

from collections import Counter
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from ldaspark.model.generated_names import distinct_words
from ldaspark.model.trained_model import TrainedModel
from ldaspark.model.tree import Join
from ldaspark.tables.forgetting import with_column

_NAME_WORDS = 3
_KEPT_WORDS = 30


def table(model: TrainedModel, joins: Sequence[Join]) -> pa.Table:
    """Return the tree. `family` marks the node that has just the topics of a family."""
    sizes = [1] * model.n_topics
    positions = model.family_positions.tolist()
    for first, second, _ in joins:
        sizes.append(sizes[first] + sizes[second])
        positions.append(positions[first])
    families = [model.families[position] for position in positions]
    ids = [
        family.id if size == len(family.topics) else None
        for family, size in zip(families, sizes, strict=True)
    ]
    tree = _named_by_words(model, joins).append_column("family", pa.array(ids, pa.int32()))
    return with_family_names(model, tree)


def with_family_names(model: TrainedModel, tree: pa.Table) -> pa.Table:
    """Give the nodes that are families of several topics their names and descriptions."""
    if not model.families:
        return tree
    ids = pa.array([family.id for family in model.families], pa.int32())
    places = pc.index_in(pc.if_else(tree["topic"].is_null(), tree["family"], None), ids)
    for column in ("name", "description"):
        values = pa.array([getattr(family, column) for family in model.families], pa.string())
        tree = with_column(tree, column, pc.coalesce(values.take(places), tree[column]))
    return tree


def _named_by_words(model: TrainedModel, joins: Sequence[Join]) -> pa.Table:
    """Return a row for each topic, and one for each join, which is named by its commonest words."""
    shares = model.shares.tolist()
    names = list(model.names)
    parents: list[int | None] = [None] * (model.n_topics + len(joins))
    words = model.ranking[0][:, :_KEPT_WORDS]
    probabilities = model.ranking[1][:, :_KEPT_WORDS]
    # A word that other topics have as well says less about a node.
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
        words_of_node = (model.vocabulary[word] for word, _ in commonest)
        names.append(", ".join(distinct_words(words_of_node, _NAME_WORDS)))
    return pa.table(
        {
            "node": pa.array(range(len(parents)), pa.int32()),
            "parent": pa.array(parents, pa.int32()),
            "topic": pa.array([*model.topic_ids, *[None] * len(joins)], pa.int32()),
            "name": names,
            "share": shares,
            "height": [*[0.0] * model.n_topics, *(join.height for join in joins)],
            "description": pa.nulls(len(parents), pa.string()),
        }
    )
