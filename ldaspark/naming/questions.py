"""Ask a namer about the topics and families that it has not described yet."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pyarrow as pa

from ldaspark.model import matching
from ldaspark.model.trained_model import TrainedModel
from ldaspark.naming.namer import Namer, Question, ask
from ldaspark.tables import topic_tree

_WORDS = 15
_FEW_WORDS = 6
_EXCERPTS = 3
_EXCERPT = 300  # characters
_MEMBERS = 8  # of a family, the largest


def described(
    model: TrainedModel, tree: pa.Table | None, namer: Namer, excerpts: Mapping[int, Sequence[str]]
) -> tuple[TrainedModel, pa.Table | None]:
    """Return the model and its tree with the namer's names and descriptions. A person's name stays."""
    words = model.top_words(_WORDS)
    nearest = matching.nearest(model).positions
    positions = [
        at
        for at, topic in enumerate(model.topic_ids)
        if topic not in model.descriptions and model.shown[at]
    ]
    questions: list[Question] = [
        {
            "kind": "topic",
            "words": words[at],
            "neighbours": [words[nearest[at]][:_FEW_WORDS]],
            "excerpts": [
                text[:_EXCERPT] for text in excerpts.get(model.topic_ids[at], ())[:_EXCERPTS]
            ],
        }
        for at in positions
    ]
    rows = tree.to_pylist() if tree else []
    families = {
        node: ids
        for node, ids in topic_tree.members(rows).items()
        if not rows[node].get("description")
    }
    shares = dict(zip(model.topic_ids, model.shares, strict=True))
    words_of = dict(zip(model.topic_ids, words, strict=True))
    for ids in families.values():
        largest = sorted(ids, key=lambda topic: -shares[topic])[:_MEMBERS]
        own = [word for topic in largest for word in words_of[topic][:_FEW_WORDS]]
        questions.append(
            {"kind": "family", "words": [*dict.fromkeys(own)], "neighbours": [], "excerpts": []}
        )
    answers = ask(namer, questions)

    names = list(model.names)
    descriptions = dict(model.descriptions)
    for at, answer in zip(positions, answers, strict=False):
        topic = model.topic_ids[at]
        if answer:
            descriptions[topic] = answer.description
        if answer and topic not in model.named:
            is_taken = answer.name.casefold() in map(str.casefold, names[:at] + names[at + 1 :])
            names[at] = f"{answer.name} ({names[at]})" if is_taken else answer.name
    for node, answer in zip(families, answers[len(positions) :], strict=True):
        if answer:
            rows[node] |= answer._asdict()
    tree = pa.Table.from_pylist(rows, topic_tree.SCHEMA) if rows else None
    return replace(model, names=names, descriptions=descriptions), tree


def stored_excerpts(model: TrainedModel) -> dict[int, list[str]]:
    excerpts: dict[int, list[str]] = {}
    if "typical_documents" in model.metadata.tables:
        for row in model.table("typical_documents").sort_by("rank").to_pylist():
            excerpts.setdefault(row["topic"], []).extend(filter(None, [row["excerpt"]]))
    return excerpts
