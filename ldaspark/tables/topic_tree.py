"""The table of the topics' hierarchy."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from ldaspark.model.generated_names import distinct_words
from ldaspark.model.trained_model import TrainedModel
from ldaspark.model.tree import joins_of

_NAME_WORDS = 3
_KEPT_WORDS = 30


NAME = "topic_tree"
SCHEMA = pa.schema(
    {
        **dict.fromkeys(["node", "parent", "topic"], pa.int32()),
        "name": pa.string(),
        **dict.fromkeys(["share", "height"], pa.float64()),
        "description": pa.string(),
    }
)


def members(rows: Sequence[Mapping[str, Any]]) -> dict[int, frozenset[int]]:
    """Return the ids of the topics in each family but the root. `rows` are in order of their nodes."""
    found: dict[int, frozenset[int]] = {}
    for row in rows:
        if row["parent"] is not None:
            own = found[row["node"]] if row["topic"] is None else {row["topic"]}
            found[row["parent"]] = found.get(row["parent"], frozenset()) | own
    return {node: ids for node, ids in found.items() if rows[node]["parent"] is not None}


def table(model: TrainedModel, previous: TrainedModel | None = None) -> pa.Table:
    """Return the tree. A family of the same topics as before keeps what a language model said of it."""
    tree = _named_by_words(model)
    if not previous or not previous.descriptions or NAME not in previous.metadata.tables:
        return tree
    before = previous.table(NAME).to_pylist()
    known = {
        ids: before[node]
        for node, ids in members(before).items()
        if before[node].get("description")
    }
    rows = tree.to_pylist()
    for node, ids in members(rows).items():
        if ids in known:
            rows[node] |= {key: known[ids][key] for key in ("name", "description")}
    return pa.Table.from_pylist(rows, SCHEMA)


def _named_by_words(model: TrainedModel) -> pa.Table:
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
        words_of_node = (model.vocabulary[word] for word, _ in commonest)
        names.append(" ".join(distinct_words(words_of_node, _NAME_WORDS)))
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
