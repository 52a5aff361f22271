"""Ids and names for freshly trained topics, and what changed since the previous model."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.gibbs.counts import from_cells
from ldaspark.gibbs.estimate import Estimate
from ldaspark.metrics.matching import Match, match
from ldaspark.model.topic_model import TopicModel

log = logging.getLogger(__name__)

CONTINUED, DRIFTED = 0.8, 0.5  # the least similarity of each

_CHANGES = pa.schema(
    {
        "topic": pa.int32(),
        "name": pa.string(),
        "status": pa.string(),
        **dict.fromkeys(["similarity", "share", "previous_share", "share_change"], pa.float64()),
        **dict.fromkeys(["words_added", "words_removed"], pa.list_(pa.string())),
    }
)


class Lineage(NamedTuple):
    model: TopicModel  # with its positions in order of id
    positions: NDArray[np.int64]  # the position of each of the sampler's topics
    next_id: int
    changes: pa.Table | None


def identify(model: TopicModel, previous: TopicModel | None, names: Mapping[int, str]) -> Lineage:
    matches = {pair.first: pair for pair in match(model, previous, DRIFTED)} if previous else {}
    next_id = previous.manifest.get("next_topic_id", previous.n_topics) if previous else 0
    ids, titles = [], []
    for topic, (steered, words) in enumerate(
        zip(model.steered_as, model.top_words(3), strict=True)
    ):
        if previous and (pair := matches.get(topic)):
            ids.append(previous.topic_ids[pair.second])
            newly_steered = steered != previous.steered_as[pair.second] and steered
            titles.append(newly_steered or previous.names[pair.second])
        else:
            ids.append(next_id)
            titles.append(steered or " ".join(words))
            next_id += 1
    model = replace(model, topic_ids=ids, names=renamed(ids, titles, names))
    changes = _changes(model, previous, matches) if previous else None
    order = np.argsort(ids)
    return Lineage(_reordered(model, order), np.argsort(order), next_id, changes)


def renamed(ids: Sequence[int], names: Sequence[str], given: Mapping[int, str]) -> list[str]:
    for topic in sorted(given.keys() - set(ids)):
        log.warning("The names file has topic %d (%r), which the model lacks.", topic, given[topic])
    return [given.get(topic, name) for topic, name in zip(ids, names, strict=True)]


def _reordered(model: TopicModel, order: NDArray[np.int64]) -> TopicModel:
    if (np.diff(order) > 0).all():
        return model
    sums, samples, priors, _ = model.estimate
    sums = from_cells(sums.rows(), np.argsort(order)[sums.topics], sums.values, sums.n_rows)
    return replace(
        model,
        estimate=Estimate.of(sums, samples, priors.reordered(order)),
        topic_ids=[model.topic_ids[topic] for topic in order],
        names=[model.names[topic] for topic in order],
        steered_as=[model.steered_as[topic] for topic in order],
    )


def _changes(model: TopicModel, previous: TopicModel, matches: Mapping[int, Match]) -> pa.Table:
    now, before = (
        list(zip(each.topic_ids, each.names, each.shares, each.top_words(), strict=True))
        for each in (model, previous)
    )
    nothing: Any = None, None, 0.0, []
    continuing = {pair.second for pair in matches.values()}
    pairs: list[tuple[Any, Any, str, float | None]] = [
        (nothing, old, "retired", None)
        for topic, old in enumerate(before)
        if topic not in continuing
    ]
    for topic, new in enumerate(now):
        if pair := matches.get(topic):
            status = "continued" if pair.similarity >= CONTINUED else "drifted"
            pairs.append((new, before[pair.second], status, pair.similarity))
        else:
            pairs.append((new, nothing, "new", None))
    rows = [
        (
            *(old if new is nothing else new)[:2],
            *(status, similarity, new[2], old[2], new[2] - old[2]),
            [word for word in new[3] if word not in old[3]],
            [word for word in old[3] if word not in new[3]],
        )
        for new, old, status, similarity in pairs
    ]
    return pa.table(list(map(list, zip(*rows, strict=True))), _CHANGES).sort_by("topic")
