"""What a run will need, from its sizes alone. docs/sizing.md explains the terms."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.gibbs.phi_cache import SHORTLISTED_CELLS, SHORTLISTED_PAST
from ldaspark.gibbs.step import DELTA_TOKENS

PROCESS = 350e6  # Python with numpy, numba, pyarrow and pyspark loaded
_CELL_IN_MEMORY = 10
_CELL_IN_TRANSIT = 4


class Needs(NamedTuple):
    """The memory that each part of a run needs, in bytes."""

    snapshot: int  # the counts as broadcast, and about the size of a merged delta
    shards: int  # all of them, as held between rounds
    driver: int  # its Python process
    worker: int  # each Python worker

    def on_threads(self, threads: int) -> float:
        """Return what one process needs to do it all, with threads that share the snapshot."""
        return self.driver + 2 * self.shards + threads * max(self.worker - PROCESS, 0) / 2


def needs(word_counts: NDArray[np.int64], n_topics: int, n_shards: int, n_tasks: int) -> Needs:
    tokens = int(word_counts.sum())
    n_words = len(word_counts)
    # Non-zero cells are at their most at the start, when topics are drawn at random.
    cells = float((n_topics * (1 - (1 - 1 / n_topics) ** word_counts)).sum())
    per_token = 2 + (1 if n_topics <= 256 else 2)
    shards = tokens * per_token + 8 * float(np.minimum(word_counts, n_shards).sum())
    tallied = min(tokens / n_tasks, max(DELTA_TOKENS, tokens / n_shards))
    starting = min(100 * tokens, 250e6)  # the sample of documents, and the search for anchors
    describing = min(20_000 * n_topics, 60e6 + 5000 * n_topics)
    scoring = 4 * n_words * n_topics
    if n_topics > SHORTLISTED_PAST:
        scoring = min(scoring, 4 * SHORTLISTED_CELLS) + 200 * n_words
    return Needs(
        round(cells * _CELL_IN_TRANSIT + 2 * n_words),
        round(shards),
        round(PROCESS + 7 * cells * _CELL_IN_MEMORY + 300 * n_words + starting + describing),
        round(
            PROCESS
            + 4 * cells * _CELL_IN_MEMORY
            + scoring
            + 2.5 * shards / n_tasks
            + 4 * tallied
            + 40 * tokens / n_shards
        ),
    )
