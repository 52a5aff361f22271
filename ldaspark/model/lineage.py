"""Ids and names for freshly trained topics, and what changed since the previous model."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.corpus.collocations import Collocations
from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.kernels.counts import from_cells
from ldaspark.model import origins
from ldaspark.model.edits import Edited
from ldaspark.model.matching import match
from ldaspark.model.names import with_names
from ldaspark.model.origins import Origins
from ldaspark.model.trained_model import TrainedModel

# the least similarity of each
CONTINUED = 0.8
DRIFTED = 0.5
_REVIEW_SIMILARITY = 0.6  # to its origin, under which a person should look at the name

_CHANGES = pa.schema(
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


class _Outcome(NamedTuple):
    status: str
    similarity: float | None = None
    became: Sequence[int] = ()


class Lineage(NamedTuple):
    model: TrainedModel  # with its positions in order of id
    positions: NDArray[np.int64]  # the position of each of the sampler's topics
    next_id: int
    changes: pa.Table | None = None
    origins: Origins | None = None  # unless every topic is its own
    off_subject: Mapping[int, str] = {}  # the evidence, by position


def identify(
    model: TrainedModel,
    previous: TrainedModel | None,
    names: Mapping[int, str],
    next_id: int,
    collocations: Collocations | None = None,
    off_subject: Collection[int] = (),
) -> Lineage:
    """Give topics their ids and names. One that continues a previous topic keeps those, and its marks.

    The topics at the positions `off_subject` do not get the names that they were steered by.
    """
    before = origins.stored(previous) if previous else {}
    matches = {}
    to_review = set()
    for found in match(model, previous, DRIFTED) if previous else ():
        assert previous
        topic = previous.topic_ids[found.second]
        # Small steps add up, so a topic must also still be what it first was.
        to_origin = origins.similarity(model, found.first, before[topic])
        if to_origin >= DRIFTED:
            matches[found.first] = found
        if found.similarity < CONTINUED or to_origin < _REVIEW_SIMILARITY:
            to_review.add(topic)
    ids = []
    titles = []
    named = set()
    unnamed = set()
    descriptions = {}
    for topic, steered in enumerate(model.steered_as):
        is_off_subject = topic in off_subject
        if previous and (pair := matches.get(topic)):
            ids.append(previous.topic_ids[pair.second])
            if is_off_subject and previous.names[pair.second] == steered:
                unnamed.add(ids[-1])
            had_it = steered == previous.steered_as[pair.second] and ids[-1] in previous.named
            steered = None if had_it or is_off_subject else steered
            has_drifted = pair.similarity < CONTINUED
            is_outgrown = ids[-1] in unnamed or (has_drifted and ids[-1] not in previous.named)
            if ids[-1] in previous.descriptions and not has_drifted:
                descriptions[ids[-1]] = previous.descriptions[ids[-1]]
            titles.append(steered or ("" if is_outgrown else previous.names[pair.second]))
        else:
            ids.append(next_id)
            steered = None if is_off_subject else steered
            titles.append(steered or "")
            next_id += 1
        named |= {ids[-1]} if steered else set()
    model = replace(
        model, topic_ids=ids, names=titles, named=frozenset(named), descriptions=descriptions
    )
    if previous:
        marks = previous.named - unnamed | named, previous.hidden, previous.merged
        named, hidden, merged = (frozenset(ids) & each for each in marks)  # type: ignore[assignment]
        model = replace(
            model,
            named=frozenset(named),
            hidden=hidden if len(hidden) < len(ids) else frozenset(),
            merged=merged,
            to_review=previous.to_review | to_review,
        )
    order = np.argsort(ids)
    model = with_names(_reordered(model, order), names, collocations=collocations)
    if not previous:
        return Lineage(model, np.argsort(order), next_id)
    outcomes = dict.fromkeys(ids, _Outcome("new")) | dict.fromkeys(
        previous.topic_ids, _Outcome("retired")
    )
    for topic, pair in matches.items():
        status = "continued" if pair.similarity >= CONTINUED else "drifted"
        outcomes[ids[topic]] = _Outcome(status, pair.similarity, [ids[topic]])
    old_names = dict(zip(previous.topic_ids, previous.names, strict=True))
    renamed = {topic for topic, name in names.items() if name and name != old_names.get(topic)}
    now = origins.renewed(before, model, renamed)
    return Lineage(model, np.argsort(order), next_id, _changes(model, previous, outcomes, now), now)


def refined(
    model: TrainedModel,
    previous: TrainedModel,
    edited: Edited,
    next_id: int,
    collocations: Collocations,
) -> Lineage:
    """Name a refined model's topics, whose ids the edits have fixed, and list what changed."""
    edits = edited.edits
    reshaped = {*edits.split, *(group[0] for group in edits.merge)} - model.named
    model = with_names(model, dict.fromkeys(reshaped, "") | edits.names, True, collocations)
    now = model.roots()
    before = previous.roots(model)
    outcomes = dict.fromkeys(model.topic_ids, _Outcome("new"))
    for position, topic in enumerate(previous.topic_ids):
        became = edited.became[topic]
        done = {
            "merged": any(topic in group for group in edits.merge),
            "split": topic in edits.split,
            "hidden": topic in edits.hide,
            "renamed": topic in edits.names,
            "continued": True,
        }
        similarity = min(
            float((now[[model.topic_ids.index(became[0])]] * before[[position]]).sum()), 1
        )
        outcomes[topic] = _Outcome(next(filter(done.get, done)), similarity, became)
    remade = {*edits.split, *(group[0] for group in edits.merge), *edits.names}
    topic_origins = origins.renewed(origins.stored(previous), model, remade)
    changes = _changes(model, previous, outcomes, topic_origins)
    return Lineage(
        model, np.arange(model.n_topics), next_id + len(edits.split), changes, topic_origins
    )


def _reordered(model: TrainedModel, order: NDArray[np.int64]) -> TrainedModel:
    if (np.diff(order) > 0).all():
        return model
    sums, samples, priors = model.estimate[:3]
    sums = from_cells(sums.rows(), np.argsort(order)[sums.topics], sums.values, sums.n_rows)
    if directions := model.estimate.directions:
        directions = directions._replace(
            topics=np.argsort(order)[directions.topics].astype(np.int32)
        )
    if classifier := model.estimate.classifier:
        classifier = classifier._replace(topics=np.argsort(order)[classifier.topics])
    return replace(
        model,
        estimate=Estimate.of(sums, samples, priors.reordered(order))._replace(
            directions=directions, classifier=classifier
        ),
        topic_ids=[model.topic_ids[topic] for topic in order],
        names=[model.names[topic] for topic in order],
        steered_as=[model.steered_as[topic] for topic in order],
    )


def _changes(
    model: TrainedModel,
    previous: TrainedModel,
    outcomes: Mapping[int, _Outcome],
    topic_origins: Origins,
) -> pa.Table:
    to_origin = {
        topic: origins.similarity(model, position, topic_origins[topic])
        for position, topic in enumerate(model.topic_ids)
    }

    def described(each: TrainedModel) -> dict[int, Any]:
        return dict(
            zip(
                each.topic_ids,
                zip(each.names, each.shares, each.top_words(), strict=True),
                strict=True,
            )
        )

    now = described(model)
    before = described(previous)
    nothing: Any = None, 0.0, []
    rows: list[Any] = []
    for topic, (status, similarity, became) in sorted(outcomes.items()):
        (name, share, words) = now.get(topic, nothing)
        (old_name, old_share, old_words) = before.get(topic, nothing)
        added = [w for w in words if w not in old_words]
        removed = [w for w in old_words if w not in words]
        rows.append(
            (
                topic,
                name or old_name,
                status,
                similarity,
                share,
                old_share,
                share - old_share,
                added,
                removed,
                became,
                topic in model.to_review,
                to_origin.get(topic),
            )
        )
    return pa.table(list(map(list, zip(*rows, strict=True))), _CHANGES)
