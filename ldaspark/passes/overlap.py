"""Notice the rows that an earlier night had, by a sketch of bounded size.

The sketch holds the identities of rows, so it takes no new row for an old one. A night of age `a` keeps
up to `c / a` of its rows, those with the lowest identities, where `c` is as large as fits.
"""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.arrays.offsets import starts_of
from ldaspark.corpus import hashes, identities
from ldaspark.corpus.batches import BROKEN, LEARNED, Tokenised
from ldaspark.corpus.columns import Columns
from ldaspark.corpus.passage_spans import Passages
from ldaspark.errors import InputError
from ldaspark.execution.dataset import Dataset
from ldaspark.passes.summarise import InputSummary

log = logging.getLogger(__name__)

CAPACITY = 1_000_000  # rows
_LONG_TEXT = 8  # tokens, from which a text is seldom written twice by chance
_MIN_REPEATS = 3
_MAX_UNDATED_SHARE = 0.05


class Sketch(NamedTuple):
    identities: NDArray[np.int64]  # ascending
    ages: NDArray[np.int32]  # in runs, from 1 for the latest
    is_complete: NDArray[np.bool_]  # whether the sketch has all the rows of that run

    @classmethod
    def empty(cls) -> "Sketch":
        return cls(np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0, bool))

    @classmethod
    def from_table(cls, table: pa.Table) -> "Sketch":
        return cls(*(table[name].to_numpy() for name in cls._fields))

    def as_table(self) -> pa.Table:
        return pa.table(self._asdict())

    def find(self, wanted: NDArray[np.int64]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Tell which identities the sketch holds, and which of those are of a run that it has in part."""
        if not len(self.identities):
            return np.zeros(len(wanted), bool), np.zeros(len(wanted), bool)
        places = np.minimum(np.searchsorted(self.identities, wanted), len(self.identities) - 1)
        is_held = self.identities[places] == wanted
        return is_held, is_held & ~self.is_complete[places]

    def with_run(self, own: Dataset[NDArray[np.int64]]) -> "Sketch":
        """Return the sketch with one more run, whose rows have these identities."""
        new = own.reduce(_lowest)
        held = np.concatenate([self.identities, new])
        ages = np.concatenate([self.ages + 1, np.ones(len(new), np.int32)])
        is_complete = np.concatenate([self.is_complete, np.ones(len(new), bool)])
        distinct, firsts = np.unique(held, return_index=True)
        return Sketch(distinct, ages[firsts], is_complete[firsts])._thinned()

    def _thinned(self) -> "Sketch":
        if len(self.identities) <= CAPACITY:
            return self
        by_age = np.argsort(self.ages, kind="stable")
        ranks = np.empty(len(by_age), np.int64)
        ranks[by_age] = (
            np.arange(len(by_age)) - starts_of(np.bincount(self.ages))[self.ages[by_age]]
        )
        kept = np.zeros(len(ranks), bool)
        kept[np.argsort((ranks + 1) * self.ages, kind="stable")[:CAPACITY]] = True
        is_complete = self.is_complete & ~np.isin(self.ages, self.ages[~kept])
        return Sketch(self.identities[kept], self.ages[kept], is_complete[kept])


def _lowest(parts: Sequence[NDArray[np.int64]]) -> NDArray[np.int64]:
    """Keep one more than the sketch can hold, so that it sees when a run does not fit."""
    return np.unique(np.concatenate([np.empty(0, np.int64), *parts]))[: CAPACITY + 1]


def without_learned_rows(
    sketch: Callable[[], Sketch], columns: Columns, batch: Tokenised
) -> Tokenised:
    """Mark and empty the rows whose id and text an earlier night had. Count the repeats with no id."""
    metadata = batch.metadata
    has_id = identities.have_ids(metadata, columns)
    is_held, is_sampled = sketch().find(identities.of_rows(metadata, columns))
    is_held &= metadata.statuses != BROKEN
    is_learned = is_held & has_id
    counts = {
        "already_learned": is_learned.sum(),
        "learned_in_part": (is_sampled & is_learned).sum(),
    }
    if not has_id.all():
        is_long = ~has_id & (batch.tokens.documents.lengths >= _LONG_TEXT)
        has_old_text, _ = sketch().find(identities.of_texts(metadata.doc_hashes))
        counts["repeated_with_date"] = (is_long & is_held & bool(columns.date)).sum()
        counts["repeated_without_date"] = (is_long & has_old_text).sum()
    batch = batch._replace(counts=batch.counts | {name: int(n) for name, n in counts.items()})
    return _emptied(batch, is_learned) if is_learned.any() else batch


def _emptied(batch: Tokenised, rows: NDArray[np.bool_]) -> Tokenised:
    metadata = batch.metadata
    documents = batch.tokens.documents
    stays = ~rows[documents.owners()]
    links = None if batch.tokens.links is None else batch.tokens.links[stays]
    kept = metadata.kept
    if passages := Passages.of(metadata):
        spans = passages.spans.copy()
        spans[rows[passages.rows], 2] = 0
        kept = passages._replace(spans=spans).put_in(kept)
    return batch._replace(
        tokens=batch.tokens._replace(documents=documents.keeping(stays), links=links),
        metadata=metadata._replace(
            keys=np.where(rows, hashes.of_bytes([b""]), metadata.keys),
            statuses=np.where(rows, np.int8(LEARNED), metadata.statuses),
            held_out=metadata.held_out & ~rows,
            kept=kept,
        ),
    )


def check_overlap(summary: InputSummary) -> None:
    """Say how many rows are skipped. Refuse an overlap that cannot be skipped row by row."""
    n_rows = summary.of("rows")
    n_learned = summary.of("already_learned")
    if n_learned and n_learned == n_rows - summary.of("broken_rows"):
        raise repeated_input()
    if summary.of("learned_in_part"):
        raise InputError(
            f"At least {n_learned:,} of these rows were learned on an earlier night, and would count"
            " twice. Only a sample of that night's rows is remembered, so they cannot all be skipped."
            " Leave them out with --where."
        )
    undated = summary.of("repeated_without_date")
    repeated = max(
        summary.of("repeated_with_date"), undated * (undated > _MAX_UNDATED_SHARE * n_rows)
    )
    if repeated >= _MIN_REPEATS:
        raise InputError(
            f"At least {repeated:,} of these rows have the text of an earlier night's row, and would"
            " count twice. They have no ids to tell them from copies. Leave them out with --where, or"
            " give the rows ids with --id-column."
        )
    if n_learned:
        log.warning(
            "%s of the %s rows were learned on an earlier night. They are skipped, as `already_learned`.",
            f"{n_learned:,}",
            f"{n_rows:,}",
        )


def repeated_input() -> InputError:
    return InputError(
        "The previous model has already learned from these very rows, and they would count twice."
        " Check --input and --where. To repeat a night, give its own --run with --overwrite."
    )
