"""Whether a seeded topic holds what its name says."""

from collections.abc import Sequence

import numpy as np

from ldaspark.arrays.documents import Documents
from ldaspark.gibbs import fold_in
from ldaspark.gibbs.evidence import Evidence
from ldaspark.gibbs.priors import Steer
from ldaspark.model.steering import TopicEntry
from ldaspark.model.trained_model import TrainedModel

_DOCUMENTS = 30_000  # that are looked at
_CELLS = 1 << 21  # of θ at a time
# Of a topic's documents, so many must have one of its words; or fewer, if one of those leads the topic.
_MIN_SEEDED_SHARE = 1 / 3
_MIN_SEEDED_SHARE_IF_TOP_WORD = 1 / 10
_TOP_WORDS = 10


def off_subject(
    model: TrainedModel,
    entries: Sequence[TopicEntry],
    steers: Sequence[Steer],
    sample: Documents,
    evidence: Evidence,
) -> dict[int, str]:
    """Return the positions of the named, seeded topics that are mostly about something else, and why."""
    seeded = [at for at, entry in enumerate(entries) if entry.name and entry.priority_words]
    if not seeded:
        return {}
    count = min(len(sample.lengths), _DOCUMENTS)
    sample = sample.between(0, count)
    parts = np.array_split(np.arange(count), count * model.n_topics // _CELLS + 1)
    mixtures = (
        fold_in.mixtures(model.estimate, sample.take(rows), evidence.take(rows)) for rows in parts
    )
    tops = np.concatenate([theta.argmax(axis=1) for theta in mixtures])
    owners = sample.owners()
    by_topic = model.mean_counts()
    found = {}
    for position in seeded:
        words = list(steers[position].priority)
        n_led = int((tops == position).sum())
        n_holding = int((tops[np.unique(owners[np.isin(sample.words, words)])] == position).sum())
        # By the counts alone, since the prior lifts a seed word wherever it is.
        counts = by_topic[:, [position]].toarray().ravel()
        is_leading = (counts > counts[words].max(initial=0)).sum() < _TOP_WORDS
        if n_holding < (_MIN_SEEDED_SHARE_IF_TOP_WORD if is_leading else _MIN_SEEDED_SHARE) * n_led:
            found[position] = (
                f"Only {n_holding:,} of {n_led:,} documents that it leads have a word that"
                f" {entries[position].name!r} was seeded with."
            )
    return found
