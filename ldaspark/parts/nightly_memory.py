"""The parts by which an incremental model remembers its earlier nights' rows and rare words.

They hold hashes alone, and neither grows past a limit.
"""

from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.corpus import identities
from ldaspark.corpus.batches import BROKEN, LEARNED, Encoded
from ldaspark.corpus.columns import Columns
from ldaspark.execution.backend import Backend
from ldaspark.execution.file_sources import stored_table
from ldaspark.model.inheritance import COPIED, REBUILT, UPDATED, Inheritance
from ldaspark.parts.part import Predecessor, Run, TablePart, from_a_step
from ldaspark.passes.overlap import Sketch
from ldaspark.settings import NightlySettings, TableSettings
from ldaspark.tables import assignments

CARRIED = Inheritance(previous=REBUILT, incremental=UPDATED, refine=COPIED)


def is_incremental(settings: TableSettings) -> bool:
    return isinstance(settings, NightlySettings) and settings.incremental


def learned_rows(backend: Backend, source: Predecessor) -> Sketch:
    """Return the rows that a model has learned. One that stored no sketch has them in its runs' tables."""
    if LEARNED_ROWS.name in source.model.metadata.tables:
        return Sketch.from_table(source.model.table(LEARNED_ROWS.name))
    sketch = Sketch.empty()
    for run in source.runs:
        # The input of `refine` is not learned, unless it is the whole corpus.
        is_learned = run.manifest.edits is None or not run.manifest.learned_from
        if is_learned and (run.folder / assignments.NAME).names():
            stored = stored_table(backend, run.folder / assignments.NAME)
            tables = stored.read(pa.schema(map(stored.schema.field, ["doc_id", "doc_hash"])))
            sketch = sketch.with_run(tables.map(partial(_stored_identities, run.manifest.has_ids)))
    return sketch


def _stored_identities(has_ids: bool | None, table: pa.Table) -> NDArray[np.int64]:
    """Return both kinds of identity where it is not known whether the ids are row numbers."""
    doc_hashes = table["doc_hash"].to_numpy()
    by_id = (
        []
        if has_ids is False
        else [identities.of_ids(doc_hashes, table["doc_id"].combine_chunks())]
    )
    return np.concatenate([*by_id, *([] if has_ids else [identities.of_texts(doc_hashes)])])


def _new_identities(columns: Columns, batch: Encoded) -> NDArray[np.int64]:
    is_new = ~np.isin(batch.metadata.statuses, [BROKEN, LEARNED])
    return identities.of_rows(batch.metadata, columns)[is_new]


def _write_learned_rows(run: Run, _: Predecessor | None) -> None:
    before = run.tables.get(LEARNED_ROWS.name)
    sketch = Sketch.from_table(before) if before else Sketch.empty()
    sketch = sketch.with_run(run.batches.map(partial(_new_identities, run.columns)))
    (run.folder / LEARNED_ROWS.name).write_table(sketch.as_table())


# `forget` leaves a row's hash here, so that the row is skipped if it comes again.
LEARNED_ROWS = TablePart(
    name="learned_rows",
    is_wanted=is_incremental,
    inheritance=CARRIED,
    in_catalog=False,
    write=_write_learned_rows,
    is_large=False,
    rename=None,
    forget=[],
    kept_without_documents=False,
)

# The words that are still in too few documents to join the vocabulary.
PENDING_WORDS = TablePart(
    name="pending_words",
    is_wanted=is_incremental,
    inheritance=CARRIED,
    in_catalog=False,
    write=from_a_step("pending_words"),
    is_large=False,
    rename=None,
    forget=[],
    kept_without_documents=False,
)
