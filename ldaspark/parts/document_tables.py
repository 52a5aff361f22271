"""The tables of a run's own documents and sweeps, as parts of its model."""

import pyarrow as pa
import pyarrow.compute as pc

from ldaspark.model.inheritance import REBUILT, Inheritance
from ldaspark.parts.part import Naming, TablePart, always, from_a_step
from ldaspark.tables import assignments, forgetting, registry
from ldaspark.tables.forgetting import with_column
from ldaspark.tables.table import RowTable


def with_new_names(naming: Naming, table: pa.Table) -> pa.Table:
    """Put the model's names beside its ids. A topic that the model lacks keeps the name that it has."""
    is_by_document = "top_topic" in table.column_names
    key, column = ("top_topic", "top_topic_name") if is_by_document else ("topic", "name")
    if column not in table.column_names:  # as in an earlier format
        return table
    ids = pa.array(naming.model.topic_ids, pa.int32())
    names = pa.array(naming.model.names, pa.string()).take(pc.index_in(table[key], ids))
    return with_column(table, column, pc.coalesce(names, table[column]))


_NAME_COLUMNS = {forgetting.NAMES, forgetting.TOP_TOPIC_NAMES}

OF_SCORES = {
    kind.name: TablePart(
        name=kind.name,
        is_wanted=kind.is_wanted,
        inheritance=kind.inheritance(),
        in_catalog=True,
        write=None,
        is_large=issubclass(kind, RowTable),
        rename=None if _NAME_COLUMNS.isdisjoint(kind.redactions()) else with_new_names,
        forget=kind.redactions(),
        kept_without_documents=False,
    )
    for kind in registry.OF_SCORES
}

ASSIGNMENTS = TablePart(
    name=assignments.NAME,
    is_wanted=always,
    inheritance=Inheritance.always(REBUILT),
    in_catalog=True,
    write=None,
    is_large=True,
    rename=None,
    forget=[forgetting.DOCUMENTS],
    kept_without_documents=False,
)

TRACE = TablePart(
    name="trace",
    is_wanted=always,
    inheritance=Inheritance.always(REBUILT),
    in_catalog=True,
    write=from_a_step("trace"),
    is_large=False,
    rename=None,
    forget=[],
    kept_without_documents=False,
)
