"""Put a new model's topics into families, and name both."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ldaspark.model import family_members, tree
from ldaspark.model.family import Family
from ldaspark.model.family_members import Members
from ldaspark.model.names import with_family_names, with_names
from ldaspark.model.scored_sample import ScoredSample, TextSample
from ldaspark.model.trained_model import TrainedModel


class FamilySource(NamedTuple):
    """What a new model's families are made from, besides its topics."""

    sample: TextSample
    n_families: int | None  # if the user gave it
    previous: TrainedModel | None = None
    next_id: int = 0  # the first that no family has had


class FamilyEdits(NamedTuple):
    members: Mapping[int, int] = {}  # the family of each topic that a person moved or made
    names: Mapping[int, str] = {}


class Taxonomy(NamedTuple):
    model: TrainedModel
    joins: Sequence[tree.Join]
    next_family_id: int


def organised(
    model: TrainedModel,
    source: FamilySource,
    names: Mapping[int, str],
    edits: FamilyEdits | None = None,
) -> Taxonomy:
    """Give a model its families and names. With `edits`, generated names stay even if they fit no more."""
    previous = source.previous
    sample = ScoredSample(model, source.sample)
    earlier = {family.id: family for family in previous.families} if previous else {}
    members = {topic: family.id for family in earlier.values() for topic in family.topics}
    members |= edits.members if edits else {}
    members = {topic: members[topic] for topic in model.topic_ids if topic in members}
    model = replace(model, moved=model.moved.intersection(members))

    def next_id() -> int:
        return max(source.next_id, max(members.values(), default=-1) + 1)

    n_families = source.n_families and min(source.n_families, model.n_topics)
    is_number_new = previous and source.n_families != previous.metadata.settings.families
    if len(members) < model.n_topics:
        members = family_members.with_new_topics(model, members, sample, n_families, next_id())
    if is_number_new and n_families and n_families != len(set(members.values())):
        groups = np.unique([members[topic] for topic in model.topic_ids], return_inverse=True)[1]
        named = {family.id for family in earlier.values() if family.named}
        members = family_members.regrouped(
            model, members, tree.linked(sample.contexts, groups), n_families, named, next_id()
        )

    model = replace(model, families=_families(members, earlier))
    model = with_family_names(model, edits.names if edits else {}, bool(edits), sample)
    model = with_names(model, names, bool(edits), sample)
    if previous and _members_of(previous) == _members_of(model):
        return Taxonomy(model, tree.joins_of(previous), next_id())
    return Taxonomy(model, tree.linked(sample.contexts, model.family_positions), next_id())


def _members_of(model: TrainedModel) -> list[tuple[int, ...]]:
    return [family.topics for family in model.families]


def _families(members: Members, earlier: Mapping[int, Family]) -> list[Family]:
    """Return the families. One whose topics have changed by half or more loses a generated name."""
    topics_of = defaultdict(list)
    for topic, family in sorted(members.items()):
        topics_of[family].append(topic)
    families = []
    for id_, topics in sorted(topics_of.items()):
        old = earlier.get(id_, Family(id_, ()))
        is_changed = 2 * len({*topics} ^ {*old.topics}) >= len({*topics, *old.topics})
        if is_changed:
            old = old._replace(name=old.name if old.named else "", description=None)
        families.append(old._replace(topics=tuple(topics)))
    return families
