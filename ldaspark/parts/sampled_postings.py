"""The part that says whose words and groups an incremental model holds, after their runs are deleted."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce

import numpy as np
import pyarrow as pa

from ldaspark.corpus import identities
from ldaspark.execution.backend import Backend, write_now
from ldaspark.execution.dataset import Dataset
from ldaspark.execution.file_sources import stored_table
from ldaspark.model.folder import ModelFolder
from ldaspark.parts.nightly_memory import CARRIED, is_incremental
from ldaspark.parts.part import Predecessor, Run, TablePart
from ldaspark.parts.words import VOCABULARY
from ldaspark.passes import postings
from ldaspark.storage.part_files import Rows
from ldaspark.tables import forgetting
from ldaspark.tables.shares import TopicsByGroup


def postings_of(
    backend: Backend, runs: Sequence[ModelFolder], sampled: bool
) -> Iterator[Dataset[pa.Table]]:
    """Yield the postings of some runs' own rows, and those that they have carried along."""
    for number, run in enumerate(runs):
        folder, manifest, _ = run
        words = run.table(VOCABULARY.name).sort_by("word_id")["word"].to_pylist()
        yield from filter(None, [postings.of_words(backend, folder, manifest, words, sampled)])
        yield from filter(None, [postings.of_groups(backend, folder, manifest)])
        if POSTINGS.name in manifest.tables:
            yield _stored(backend, run)
        elif not number and manifest.learned_from and TopicsByGroup.name in manifest.tables:
            # Before format 5, nothing says whose groups came from the runs that are gone.
            stored = stored_table(backend, folder / TopicsByGroup.name)
            yield stored.read(pa.schema([stored.schema.field("group")])).map(_of_unknown_rows)


def _stored(backend: Backend, run: ModelFolder) -> Dataset[pa.Table]:
    return stored_table(backend, run.folder / POSTINGS.name).read(postings.SCHEMA)


def _of_unknown_rows(table: pa.Table) -> pa.Table:
    values = np.unique(identities.of_groups(table["group"].combine_chunks()))
    return postings.as_table(values, np.zeros_like(values))


def _write(run: Run, source: Predecessor | None) -> None:
    backend = run.backend
    words = run.lineage.model.vocabulary
    own = [
        postings.of_words(backend, run.folder, run.manifest, words, sampled=True),
        postings.of_groups(backend, run.folder, run.manifest),
    ]
    if source and POSTINGS.name in source.model.metadata.tables:
        own.append(_stored(backend, source.runs[-1]))
    elif source:
        own += postings_of(backend, source.runs, sampled=True)
    together = reduce(lambda first, second: first.union(second), filter(None, own))
    rows = postings.sample(together, backend.cores).map(partial(Rows, POSTINGS.name))
    write_now(backend, rows, run.folder, {POSTINGS.name: postings.SCHEMA})


POSTINGS = TablePart(
    name="postings",
    is_wanted=is_incremental,
    inheritance=CARRIED,
    in_catalog=False,
    write=_write,
    is_large=True,  # A column of groups may have as many values as there are documents.
    rename=None,
    forget=[forgetting.ROW_KEYS],
    kept_without_documents=False,
)
