"""How a previous model's sums move to this model's topics and families."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ldaspark.model.trained_model import TrainedModel
from ldaspark.tables.levels import levels_of


class Gone(NamedTuple):
    """A topic or family that the new model lacks."""

    level: str
    id: int
    name: str | None  # None for a hidden one


class Moves(NamedTuple):
    """Matrices over the columns of the two models, which have the topics and then the families."""

    leaving: sparse.csr_array  # [before, before] from a topic to the family that it leaves
    arriving: sparse.csr_array  # [before, now] the share of each column that each new one gets
    gone: Mapping[int, Gone]  # by column
    splits: Sequence[tuple[int, int]]  # the positions of each split topic's halves

    def applied(self, before: sparse.csr_array) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Return some sums in the new columns, and in the old ones without the topics that have left."""
        staying = (before - before @ self.leaving).maximum(0)
        return (staying @ self.arriving).rint().astype(np.int64), staying


def moves_between(
    previous: TrainedModel, model: TrainedModel, became: Mapping[int, Sequence[int]]
) -> Moves:
    """`became` has the ids that each of the previous model's topics has now."""
    before = levels_of(previous)
    now = levels_of(model)
    topic_columns = {topic: at for at, topic in enumerate(model.topic_ids)}
    family_columns = {family: at for at, family in enumerate(now.families.ids, model.n_topics)}
    old_families = _family_ids(previous)
    new_families = _family_ids(model)
    shares = model.shares

    leaving = sparse.dok_array((before.width, before.width), dtype=np.int64)
    arriving = sparse.dok_array((before.width, now.width))
    splits = []
    for column, topic in enumerate(previous.topic_ids):
        heirs = [topic_columns[each] for each in became[topic]]
        splits += [(heirs[0], heirs[1])] if len(heirs) > 1 else []
        # A retired topic's past stays in its family.
        changes_family = any(new_families[heir] != old_families[column] for heir in heirs)
        if changes_family and old_families[column] is not None:
            leaving[column, previous.n_topics + previous.family_positions[column]] = 1
        total = shares[heirs].sum()
        for heir in heirs:
            share = shares[heir] / total if total else 1 / len(heirs)
            arriving[column, heir] = share
            if changes_family and (family := new_families[heir]) is not None:
                arriving[column, family_columns[family]] += share
    for column, family in enumerate(before.families.ids, previous.n_topics):
        if family in family_columns:
            arriving[column, family_columns[family]] = 1

    has_heir = np.diff(arriving.tocsr().indptr) > 0
    gone = {
        column: Gone(level.key, level.ids[at], level.names[at] if level.shown[at] else None)
        for level in before
        for at, column in enumerate(range(before.width)[level.columns])
        if not has_heir[column]
    }
    return Moves(leaving.tocsr(), arriving.tocsr(), gone, splits)


def _family_ids(model: TrainedModel) -> list[int | None]:
    """Return the family that each topic counts for. A hidden one counts for none."""
    return [
        model.families[position].id if is_shown and model.families else None
        for position, is_shown in zip(model.family_positions, model.shown, strict=True)
    ]
