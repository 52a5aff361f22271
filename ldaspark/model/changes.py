"""The table of what became of each topic since the previous model."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa

from ldaspark.model import origins
from ldaspark.model.origins import Origins
from ldaspark.model.trained_model import TrainedModel

_SCHEMA = pa.schema(
    {
        "topic": pa.int32(),
        "name": pa.string(),
        "status": pa.string(),
        **dict.fromkeys(["similarity", "share", "previous_share", "share_change"], pa.float64()),
        **dict.fromkeys(["words_added", "words_removed"], pa.list_(pa.string())),
        "became": pa.list_(pa.int32()),
        "review_name": pa.bool_(),
        "origin_similarity": pa.float64(),
    }
)


class Outcome(NamedTuple):
    status: str
    similarity: float | None = None
    became: Sequence[int] = ()


def changes_table(
    model: TrainedModel,
    previous: TrainedModel,
    outcomes: Mapping[int, Outcome],
    topic_origins: Origins,
) -> pa.Table:
    to_origin = {
        topic: origins.similarity(model, position, topic_origins[topic])
        for position, topic in enumerate(model.topic_ids)
    }

    after = _summaries(model)
    before = _summaries(previous)
    rows = []
    for topic, (status, similarity, became) in sorted(outcomes.items()):
        new = after.get(topic, _Summary())
        old = before.get(topic, _Summary())
        rows.append(
            {
                "topic": topic,
                "name": new.name or old.name,
                "status": status,
                "similarity": similarity,
                "share": new.share,
                "previous_share": old.share,
                "share_change": new.share - old.share,
                "words_added": [word for word in new.words if word not in old.words],
                "words_removed": [word for word in old.words if word not in new.words],
                "became": became,
                "review_name": topic in model.to_review,
                "origin_similarity": to_origin.get(topic),
            }
        )
    return pa.Table.from_pylist(rows, _SCHEMA)


class _Summary(NamedTuple):
    name: str | None = None
    share: float = 0.0
    words: Sequence[str] = ()


def _summaries(model: TrainedModel) -> dict[int, _Summary]:
    summaries = map(_Summary, model.names, model.shares.tolist(), model.top_words())
    return dict(zip(model.topic_ids, summaries, strict=True))
