"""The parts that relate topics to one another and to their past: the tree, the changes and the origins."""

import pyarrow as pa

from ldaspark.model import origins, tree
from ldaspark.model.inheritance import UPDATED, Inheritance
from ldaspark.parts.document_tables import with_new_names
from ldaspark.parts.part import Naming, Predecessor, Run, TablePart, always
from ldaspark.settings import NightlySettings, TableSettings
from ldaspark.tables import forgetting, topic_tree


def _write_tree(run: Run, _: Predecessor | None) -> None:
    (run.folder / TREE.name).write_table(topic_tree.table(run.lineage.model, run.lineage.joins))


def _renamed_tree(naming: Naming, table: pa.Table) -> pa.Table:
    return topic_tree.with_family_names(naming.model, with_new_names(naming, table))


TREE = TablePart(
    name=tree.TABLE,
    is_wanted=always,
    inheritance=Inheritance.always(UPDATED),  # It stays while the families have the same topics.
    in_catalog=True,
    write=_write_tree,
    is_large=False,
    rename=_renamed_tree,
    forget=[forgetting.NAMES, forgetting.names_in("description")],
    kept_without_documents=False,
)


def _has_predecessor(settings: TableSettings) -> bool:
    return isinstance(settings, NightlySettings) and bool(settings.previous)


def _write_changes(run: Run, source: Predecessor | None) -> None:
    if source:
        (run.folder / CHANGES.name).write_table(run.lineage.changes)


CHANGES = TablePart(
    name="changes",
    is_wanted=_has_predecessor,
    inheritance=Inheritance.always(UPDATED),
    in_catalog=True,
    write=_write_changes,
    is_large=False,
    rename=with_new_names,
    forget=[
        forgetting.NAMES,
        forgetting.lists_of_words_in("words_added"),
        forgetting.lists_of_words_in("words_removed"),
    ],
    kept_without_documents=False,
)


def _write_origins(run: Run, source: Predecessor | None) -> None:
    if source and run.lineage.origins:
        (run.folder / ORIGINS.name).write_table(origins.as_table(run.lineage.origins))


def _with_renewed_origins(naming: Naming, table: pa.Table) -> pa.Table:
    return origins.as_table(origins.renewed(origins.from_table(table), naming.model, naming.named))


ORIGINS = TablePart(
    name=origins.TABLE,
    is_wanted=_has_predecessor,
    inheritance=Inheritance.always(UPDATED),
    in_catalog=True,
    write=_write_origins,
    is_large=False,
    rename=_with_renewed_origins,
    forget=[forgetting.WORDS],
    kept_without_documents=False,
)
