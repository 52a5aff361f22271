"""Whether a seeded topic holds what its name says."""

from collections.abc import Sequence

import numpy as np

from ldaspark.arrays.documents import Documents
from ldaspark.gibbs import fold_in
from ldaspark.gibbs.evidence import Evidence
from ldaspark.gibbs.priors import Steer
from ldaspark.model.lineage import Verdicts
from ldaspark.model.steering import TopicEntry
from ldaspark.model.trained_model import TrainedModel

_DOCUMENTS = 30_000  # that are looked at
# Of a topic's documents, so many must have one of its words; or fewer, if one of those leads the topic.
_MIN_SEEDED_SHARE = 1 / 3
_MIN_SEEDED_SHARE_IF_TOP_WORD = 1 / 10
_TOP_WORDS = 10
_MIN_HOLDERS = 3  # documents with a seed word, for a verdict to count


def verdicts(
    model: TrainedModel,
    entries: Sequence[TopicEntry],
    steers: Sequence[Steer],
    sample: Documents,
    evidence: Evidence,
    is_one_night: bool,
) -> Verdicts:
    """Find the named, seeded topics that are mostly about something else.

    Rows that lack a topic's seed words say little about it, and one night's rows cannot condemn it.
    """
    seeded = [at for at, entry in enumerate(entries) if entry.name and entry.priority_words]
    if not seeded:
        return Verdicts()
    count = min(len(sample.lengths), _DOCUMENTS)
    sample = sample.between(0, count)
    theta = fold_in.sparse_mixtures(model.estimate, sample, evidence.take(slice(count)))
    tops = theta.largest(1)[0][:, 0]
    owners = sample.owners()
    by_topic = model.mean_counts()
    found = {}
    weak = set()
    for position in seeded:
        words = list(steers[position].priority)
        n_led = int((tops == position).sum())
        holders = np.unique(owners[np.isin(sample.words, words)])
        n_holding = int((tops[holders] == position).sum())
        # By the counts alone, since the prior lifts a seed word wherever it is.
        counts = by_topic[:, [position]].toarray().ravel()
        is_leading = (counts > counts[words].max(initial=0)).sum() < _TOP_WORDS
        if n_holding < (_MIN_SEEDED_SHARE_IF_TOP_WORD if is_leading else _MIN_SEEDED_SHARE) * n_led:
            found[position] = (
                f"Only {n_holding:,} of {n_led:,} documents that it leads have a word that"
                f" {entries[position].name!r} was seeded with."
            )
        is_unproven = position in found or n_holding < _MIN_HOLDERS
        if len(holders) < _MIN_HOLDERS or (is_one_night and is_unproven):
            weak.add(position)
    return Verdicts(found, weak)
