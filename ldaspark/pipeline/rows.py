"""Every input row, tokenised and accounted for."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from ldaspark.corpus import census, encoding, repeats
from ldaspark.corpus.batches import Encoded, Tokenised
from ldaspark.corpus.census import InputSummary
from ldaspark.corpus.columns import DEFAULT_IDS, Columns, choose, named_in
from ldaspark.corpus.tokenising import Tokenising
from ldaspark.execution.backend import Backend, Source
from ldaspark.execution.dataset import Dataset
from ldaspark.inputs.records import ORIGIN
from ldaspark.settings import InputSettings
from ldaspark.text.rules import TextRules
from ldaspark.text.vocabulary import Encoder


class Input(NamedTuple):
    source: Source
    columns: Columns
    settings: InputSettings

    def tokenising(self, rules: TextRules, holdout: float = 0) -> Tokenising:
        typed_in = self.source.format in ("csv", "tsv", "xlsx")
        return Tokenising(self.columns, rules, self.settings.encoding, typed_in, holdout)

    def tables(self) -> Dataset[tuple[int, pa.Table]]:
        """Each after its number in its partition. There is at least one, if only an empty one."""
        schema = self.columns.schema
        return self.source.tables(schema).map_partitions_with_index(
            partial(_counted, pa.schema([*schema, *ORIGIN]))
        )

    def encode(self, batches: Dataset[Tokenised], encoder: Encoder) -> Dataset[Encoded]:
        shared, are_bags = batches.share(encoder), self.source.format in ("uci", "ldac")
        return batches.map(lambda batch: encoding.encode(shared(), are_bags, batch))


class Rows(NamedTuple):
    batches: Dataset[Tokenised]
    census: InputSummary
    kept: Dataset[Any]  # to release, once the batches are not needed


def open_input(
    backend: Backend, data: Any, settings: InputSettings, default_ids: Sequence[str] = DEFAULT_IDS
) -> Input:
    source = backend.reader().source(data, settings, named_in(settings))
    return Input(source, choose(source.schema, settings, default_ids), settings)


def find_boilerplate(given: Input, rules: TextRules) -> frozenset[str]:
    texts = given.tokenising(rules).texts
    return repeats.boilerplate(given.tables().map(lambda item: repeats.lines_of(texts(item[1]))))


def tokenise(given: Input, rules: TextRules, holdout: float = 0) -> Rows:
    kept = given.tables().map_on_all_cores(given.tokenising(rules, holdout).tokenise)
    counted = census.take(kept, bool(given.columns.id), given.settings.max_bad_rows)
    return Rows(with_ids(kept, counted), counted, kept)


def with_ids(batches: Dataset[Tokenised], counted: InputSummary) -> Dataset[Tokenised]:
    return (
        batches.map(partial(census.with_row_numbers, census.first_numbers(counted)))
        if counted.runs
        else batches
    )


def _counted(
    schema: pa.Schema, partition: int, tables: Iterable[pa.Table]
) -> Iterator[tuple[int, pa.Table]]:
    number = 0
    for number, table in enumerate(tables, 1):
        yield number, table
    if not number and not partition:
        yield 0, schema.empty_table()
