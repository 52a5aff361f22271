"""One pass that scores every row, and writes all the tables that follow from the scores."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.corpus.accounting import account
from ldaspark.corpus.batches import HIDDEN, Encoded
from ldaspark.corpus.columns import Columns
from ldaspark.errors import InputError
from ldaspark.execution.backend import Backend, write_now
from ldaspark.execution.dataset import Dataset, merged, summed
from ldaspark.inputs import dates
from ldaspark.metrics import flags
from ldaspark.metrics.effects import Moments
from ldaspark.metrics.measures import Tally
from ldaspark.metrics.novelty import Surges
from ldaspark.model.trained_model import TrainedModel
from ldaspark.settings import TableSettings
from ldaspark.storage.location import Location
from ldaspark.storage.parts import Rows
from ldaspark.tables import doc_topics, document_sample, emerging, findings, shares, typical

_HELD_SUMMARIES = 8
_HELD_CELLS = 1 << 22  # of sums by period or group, before they are sent on


class Summary(NamedTuple):
    tally: Tally
    typical: pa.Table
    novel: pa.Table | None  # from `infer`
    sample: pa.Table | None  # for a report


class Scoring(NamedTuple):
    """The function that scores a partition's batches, with all that it depends on."""

    model: TrainedModel
    columns: Columns
    settings: TableSettings
    date_format: str | None
    measure: Callable[[Encoded], Tally]
    copied: NDArray[np.int64]  # as InputSummary has it
    model_id: str | None = None  # for scores
    partition: str | None = None
    surges: Surges | None = None
    sampling: document_sample.Sampling | None = None

    def path(self, table: str) -> str:
        return f"{table}/{self.partition}" if self.partition else table

    def schemas(self) -> dict[str, pa.Schema]:
        return {
            self.path("doc_topics"): doc_topics.schema(
                self.columns, self.model_id, (self.partition or "").partition("=")[0]
            ),
            self.path("doc_topic_weights"): doc_topics.weights_schema(self.columns),
        }

    def schemas_of_shares(self) -> dict[str, pa.Schema]:
        period_type = dates.period_type(self.settings.period)
        return {
            self.path(by.table): shares.schema(by, self.columns, period_type)
            for by in shares.breakdowns(self.columns)
        }

    def __call__(self, nodes: int, batches: Iterable[Encoded]) -> Iterator[Any]:
        """Yield the rows of the tables by document, sums by period and group, and at last a Summary."""
        model = self.model
        (wide, wide_schema), (long, long_schema) = self.schemas().items()
        summaries: list[Summary] = []
        sums: dict[shares.Breakdown, shares.Sums] = {}
        for batch in batches:
            tally = summed([self.measure(batch), account(batch)])
            for scored in doc_topics.score(batch, model, self.surges):
                yield Rows(
                    wide,
                    doc_topics.table(
                        scored,
                        model,
                        wide_schema,
                        self.model_id,
                        self.settings.distributions,
                        self.columns.kept,
                    ),
                )
                yield Rows(long, doc_topics.weights(scored, model, long_schema))
                tallies = [
                    tally,
                    self._carriers(scored),
                    {HIDDEN: scored.mostly_hidden(model).sum()},
                ]
                if len(scored.rows) and (breakdowns := self._breakdowns(scored)):
                    numbers = shares.whole_numbers(scored)
                    tallies.append({"overall": numbers.sum(axis=0)})
                    for by, values in breakdowns.items():
                        own = shares.sums_by(by, values, numbers)
                        sums[by] = shares.merge([sums[by], own]) if by in sums else own
                        if sums[by].sums.size > _HELD_CELLS:
                            yield from shares.scatter(sums.pop(by), nodes)
                summaries.append(self._summary(scored, summed(tallies)))
                if len(summaries) > _HELD_SUMMARIES:
                    summaries = [self.merge(summaries)]
                tally = {}
        for own in sums.values():
            yield from shares.scatter(own, nodes)
        yield from merged(self.merge, summaries)

    def merge(self, summaries: Sequence[Summary]) -> Summary:
        tallies, typical_ones, novel_ones, samples = zip(*summaries, strict=True)
        return Summary(
            summed(tallies),
            typical.merge(typical_ones),
            emerging.merge(novel_ones) if self.surges else None,
            self.sampling.merge(samples) if self.sampling else None,
        )

    def _summary(self, scored: doc_topics.Scored, tally: Tally) -> Summary:
        novel = sample = None
        if self.surges:
            novel = emerging.candidates(scored, self.columns, self.model)
        if self.sampling:
            periods = self._periods(scored.metadata.kept)
            sample = self.sampling.candidates(scored, self.columns, self.model, periods)
        tally = tally | {"novel": len(novel or ())}
        return Summary(tally, typical.candidates(scored, self.columns, self.model), novel, sample)

    def _carriers(self, scored: doc_topics.Scored) -> Tally:
        known, copies = np.append(self.copied, [[0, 1]], axis=0).T
        keys = scored.metadata.keys[scored.rows]
        places = np.searchsorted(known[:-1], keys)
        n_copies = np.where(known[places] == keys, copies[places], 1)
        lengths = scored.lengths * ~scored.metadata.left_out[scored.rows]
        n_unknown = scored.n_unknown[scored.rows]
        unknown_shares = n_unknown / np.maximum(n_unknown + scored.lengths, 1)
        rows, positions, weights = scored.cells
        return flags.carriers(
            positions,
            weights * lengths[rows],
            weights,
            unknown_shares[rows],
            n_copies[rows],
            self.model.n_topics,
        )

    def _breakdowns(self, scored: doc_topics.Scored) -> dict[shares.Breakdown, pa.Table]:
        """Return, for each way to divide the documents, each row's group and period."""
        kept = scored.metadata.kept.take(scored.rows)
        periods = self._periods(kept)
        found = {}
        for by in shares.breakdowns(self.columns):
            groups = (
                [shares.groups_of(kept, self.columns, by.group_column)] if by.group_column else []
            )
            found[by] = pa.table([*groups, *[periods] * by.by_period], by.fields)
        return found

    def _periods(self, kept: pa.StructArray) -> pa.Array:
        if not self.columns.date:
            return pa.nulls(len(kept), dates.period_type(self.settings.period))
        return dates.periods_of(
            kept.field(self.columns.date),
            str(self.date_format),
            self.settings.period,
            self.model.rules.languages,
        )


def score(backend: Backend, batches: Dataset[Encoded], step: Scoring, folder: Location) -> Summary:
    key = (step.partition or "").partition("=")[0]
    for path, schema in (step.schemas() | step.schemas_of_shares()).items():
        if key.lower() in schema.names:
            raise InputError(
                f"--partition: {path.partition('/')[0]} has a column {key} of its own. Use another"
                " key, such as dt."
            )
    shared = backend.broadcast(step)
    nodes = batches.n_partitions
    others = backend.write(
        batches.map_partitions(lambda own: shared()(nodes, own)), folder, step.schemas()
    )
    summary = others.of_type(Summary).reduce(lambda parts: shared().merge(parts))
    (folder / step.path("typical_documents")).write_table(
        typical.table(summary.typical, step.model)
    )
    if step.surges:
        themes = emerging.table(summary.novel, summary.tally["novel"], step.surges)
        (folder / step.path("emerging")).write_table(themes)
    if step.sampling:
        (folder / document_sample.NAME).write_table(step.sampling.table(summary.sample))
    period_type = dates.period_type(step.settings.period)
    if schemas := step.schemas_of_shares():
        overall = shares.moments_of(
            summary.tally["ok"], summary.tally.get("overall", np.zeros((3, 1)))
        )
        keyed = others.map_partitions(
            lambda items: (item for item in items if not isinstance(item, Summary))
        )
        rows = keyed.shuffle(nodes).map_partitions(lambda own: _shares(shared(), overall, own))
        found = findings.merge(write_now(backend, rows, folder, schemas))
        (folder / step.path("findings")).write_table(findings.table(found, step.model, period_type))
    others.unpersist()
    return summary


def _shares(step: Scoring, overall: Moments, pieces: Iterable[shares.Sums]) -> Iterator[Any]:
    by_kind: dict[shares.Breakdown, list[shares.Sums]] = {}
    for piece in pieces:
        by_kind[piece.by] = merged(shares.merge, [*by_kind.get(piece.by, []), piece])
    for by, (sums,) in by_kind.items():
        path = step.path(by.table)
        tables = shares.tables(sums, overall, step.model, step.schemas_of_shares()[path])
        yield from map(partial(Rows, path), tables)
        yield from merged(findings.merge, findings.search(sums, overall, step.model))
