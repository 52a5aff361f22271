"""What an output table declares. A new one is a file with a `Table`, and its line in `registry`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar, Generic, NamedTuple, TypeVar

import pyarrow as pa

from ldaspark.corpus import hashes
from ldaspark.corpus.columns import Columns
from ldaspark.corpus.ranges import ranges_of
from ldaspark.inputs import dates
from ldaspark.metrics.novelty import Surges
from ldaspark.model.trained_model import TrainedModel
from ldaspark.settings import InferSettings, TableSettings

Part = TypeVar("Part")  # a batch of scored documents, or the sums of some groups and periods
Summary = TypeVar("Summary")


class Context(NamedTuple):
    """All that a table's rows may depend on, besides the scored documents."""

    model: TrainedModel
    columns: Columns
    settings: TableSettings
    date_format: str | None = None
    n_documents: int = 0  # that have words
    surges: Surges | None = None  # of new documents
    ranges: Mapping[
        str, Sequence[float]
    ] = {}  # their bounds, for each column of groups that is cut

    @property
    def is_of_new_documents(self) -> bool:
        return isinstance(self.settings, InferSettings)

    @property
    def partition(self) -> str | None:
        return self.settings.partition if isinstance(self.settings, InferSettings) else None

    @property
    def period_type(self) -> pa.DataType:
        return dates.period_type(self.settings.period)

    @property
    def group_type(self) -> pa.DataType:
        """Several columns of groups share one table, in which they are all text."""
        groups = self.columns.groups
        return (
            self.columns.type_of(groups[0]) if len(groups) == 1 and not self.ranges else pa.string()
        )

    def groups(self, kept: pa.StructArray, name: str) -> pa.Array:
        """Return the group of each row of the kept columns."""
        values = kept.field(name)
        if name in self.ranges:
            return ranges_of(values, self.ranges[name])
        return (
            values
            if len(self.columns.groups) == 1
            else pa.array(hashes.as_texts(values), pa.string())
        )

    def periods(self, kept: pa.StructArray) -> pa.Array:
        """Return the period of each row of the kept columns."""
        if not self.columns.date:
            return pa.nulls(len(kept), self.period_type)
        values = kept.field(self.columns.date)
        return dates.periods_of(
            values, str(self.date_format), self.settings.period, self.model.rules.languages
        )


class Table(Generic[Part]):
    """A table's name and columns. It gets its rows as a `RowTable` or as a `SummaryTable`."""

    name: ClassVar[str]

    def __init__(self, context: Context) -> None:
        self.context = context
        self.model = context.model
        self.columns = context.columns

    @classmethod
    def is_wanted(cls, settings: TableSettings) -> bool:
        """Tell whether a job with these settings may write the table."""
        return True

    def is_written(self) -> bool:
        return self.is_wanted(self.context.settings)

    def schema(self) -> pa.Schema:
        raise NotImplementedError

    @property
    def path(self) -> str:
        """Where it lies in the output."""
        return f"{self.name}/{self.context.partition}" if self.context.partition else self.name


class RowTable(Table[Part]):
    """A table that may be of any size. The executors write each part's rows."""

    def rows(self, part: Part) -> Iterable[pa.Table]:
        raise NotImplementedError


class SummaryTable(Table[Part], Generic[Part, Summary]):
    """A small table. Each part gives a summary of bounded size, and the driver writes their merge."""

    def summarise(self, part: Part) -> Summary:
        raise NotImplementedError

    def merge(self, summaries: Sequence[Summary]) -> Summary:
        """Merge summaries, in a way that neither their order nor their grouping changes."""
        raise NotImplementedError

    def rows(self, summary: Summary) -> pa.Table:
        raise NotImplementedError
