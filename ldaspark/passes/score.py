"""Score every row in one pass, and write all the tables that follow from the scores."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Generic, NamedTuple

from ldaspark.corpus.accounting import account
from ldaspark.corpus.batches import HIDDEN, Encoded
from ldaspark.corpus.columns import Columns
from ldaspark.errors import InputError
from ldaspark.execution.backend import Backend, write_now
from ldaspark.execution.dataset import Dataset, merged, summed
from ldaspark.metrics.effects import Moments
from ldaspark.metrics.measures import Tally
from ldaspark.model.trained_model import TrainedModel
from ldaspark.storage.location import Location
from ldaspark.storage.part_files import Rows
from ldaspark.tables import registry, sums
from ldaspark.tables.scored import Scored, score_batch
from ldaspark.tables.table import Context, Part, RowTable, SummaryTable, Table

_HELD_SUMMARIES = 8
_HELD_CELLS = 1 << 22  # of sums by period or group, before they are sent on


class Summary(NamedTuple):
    """What a pass brings back to the driver."""

    tally: Tally
    by_table: dict[str, Any]  # each of a type that only its table knows


class Measures(NamedTuple):
    """What a job tallies for itself in the same pass."""

    of_words: Callable[[TrainedModel, Encoded], Tally]
    of_scores: Callable[[Scored], Tally] | None = None


class _Keyed(NamedTuple):
    node: int
    piece: sums.Sums


class _Tables(Generic[Part]):
    """Some tables that are filled from the same parts."""

    def __init__(self, kinds: Sequence[type[Table[Part]]], context: Context) -> None:
        self.all = [table for kind in kinds if (table := kind(context)).is_written()]
        self._large = [table for table in self.all if isinstance(table, RowTable)]
        self._small = [table for table in self.all if isinstance(table, SummaryTable)]
        self.schemas = {table.path: table.schema() for table in self._large}

    def rows(self, part: Part) -> Iterator[Rows]:
        return (Rows(table.path, rows) for table in self._large for rows in table.rows(part))

    def summary(self, part: Part, tally: Tally) -> Summary:
        return Summary(tally, {table.name: table.summarise(part) for table in self._small})

    def merge(self, summaries: Sequence[Summary]) -> Summary:
        by_table = {
            table.name: table.merge([each.by_table[table.name] for each in summaries])
            for table in self._small
        }
        return Summary(summed([each.tally for each in summaries]), by_table)

    def write_small(self, summary: Summary, folder: Location) -> None:
        for table in self._small:
            rows = table.rows(summary.by_table[table.name])
            (folder / table.path).write_table(rows.cast(table.schema()))


def score(
    backend: Backend,
    batches: Dataset[Encoded],
    context: Context,
    measures: Measures,
    folder: Location,
    earlier: Dataset[sums.Sums] | None = None,
) -> Summary:
    """Write the tables, and return what was tallied. `earlier` are sums for the shares to go on from."""
    of_documents = _Tables(registry.OF_DOCUMENTS, context)
    of_totals = _Tables(registry.OF_TOTALS, context)
    _check_partition(context, [*of_documents.all, *of_totals.all])
    shared = shared_context(backend, context)
    measuring = backend.broadcast(measures)
    nodes = batches.n_partitions

    scored = batches.map_partitions(lambda own: _of_documents(shared(), measuring(), nodes, own))
    others = backend.write(scored, folder, of_documents.schemas)
    summary = others.of_type(Summary).reduce(
        lambda parts: _Tables(registry.OF_DOCUMENTS, shared()).merge(parts)
    )
    of_documents.write_small(summary, folder)
    if of_totals.all:
        tally = summary.tally
        keyed = others.of_type(_Keyed)
        if earlier:
            tally = summed([tally, earlier.map(partial(_overall, context.columns)).reduce(summed)])
            keyed = keyed.union(earlier.map_partitions(partial(_scattered, nodes)))
        overall = sums.moments_of(tally["ok"], tally["overall"])
        grouped = keyed.shuffle(nodes)
        rows = grouped.map_partitions(lambda own: _of_totals(shared(), overall, own))
        found = write_now(backend, rows, folder, of_totals.schemas)
        of_totals.write_small(of_totals.merge(found), folder)
    others.unpersist()
    return summary


def _overall(columns: Columns, own: sums.Sums) -> Tally:
    """Tally the documents of some sums. Every breakdown has them all, so only the first one counts."""
    if own.by != sums.breakdowns(columns)[0]:
        return {}
    return {"ok": int(own.documents.sum()), "overall": own.sums.sum(axis=0)}


def _scattered(nodes: int, pieces: Iterable[sums.Sums]) -> Iterator[tuple[int, sums.Sums]]:
    return (pair for piece in pieces for pair in sums.scatter(piece, nodes))


def shared_context(backend: Backend, context: Context) -> Callable[[], Context]:
    """Broadcast a context in two parts, since other steps of the job may have sent its model."""
    model = backend.broadcast(context.model)
    rest = backend.broadcast(context[1:])
    return lambda: Context(model(), *rest())


def _of_documents(
    context: Context, measures: Measures, nodes: int, batches: Iterable[Encoded]
) -> Iterator[Rows | _Keyed | Summary]:
    """Yield rows to write and sums to shuffle, and at last the partition's summary."""
    tables = _Tables(registry.OF_DOCUMENTS, context)
    model = context.model
    summaries: list[Summary] = []
    held: dict[sums.Breakdown, sums.Sums] = {}

    def sent_on(by: sums.Breakdown) -> Iterator[_Keyed]:
        return map(_Keyed._make, sums.scatter(held.pop(by), nodes))

    for batch in batches:
        tallies = [measures.of_words(model, batch), account(batch)]
        for scored in score_batch(batch, model, context.surges):
            yield from tables.rows(scored)
            tallies.append({HIDDEN: scored.mostly_hidden(model).sum()})
            if measures.of_scores:
                tallies.append(measures.of_scores(scored))
            if sums.breakdowns(context.columns):
                numbers = sums.whole_numbers(scored)
                tallies.append({"overall": numbers.sum(axis=0)})
                for own in sums.of_batch(context, scored, numbers) if len(numbers) else ():
                    held[own.by] = sums.merge([held[own.by], own]) if own.by in held else own
                    if held[own.by].sums.size > _HELD_CELLS:
                        yield from sent_on(own.by)
            summaries.append(tables.summary(scored, summed(tallies)))
            tallies = []
            if len(summaries) > _HELD_SUMMARIES:
                summaries = [tables.merge(summaries)]
    for by in list(held):
        yield from sent_on(by)
    yield from merged(tables.merge, summaries)


def _of_totals(
    context: Context, overall: Moments, pieces: Iterable[sums.Sums]
) -> Iterator[Rows | Summary]:
    tables = _Tables(registry.OF_TOTALS, context)
    by_kind: dict[sums.Breakdown, list[sums.Sums]] = {}
    for piece in pieces:
        by_kind[piece.by] = merged(sums.merge, [*by_kind.get(piece.by, []), piece])
    for (whole,) in by_kind.values():
        yield from tables.rows(sums.Totals(whole, overall))
        yield tables.summary(sums.Totals(whole, overall), {})


def _check_partition(
    context: Context, tables: Iterable[Table[Scored] | Table[sums.Totals]]
) -> None:
    key = (context.partition or "").partition("=")[0]
    for table in tables:
        if key.lower() in table.schema().names:
            raise InputError(
                f"--partition: {table.name} has a column {key} of its own. Use another key, such as dt."
            )
