"""The history of shares by period and group, which an incremental model hands on to its next run."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from ldaspark.errors import InputError
from ldaspark.execution.backend import Backend
from ldaspark.execution.dataset import Dataset
from ldaspark.execution.file_sources import stored_table
from ldaspark.execution.source import Relation
from ldaspark.inputs.records import plain
from ldaspark.model.trained_model import TrainedModel
from ldaspark.passes.broadcast_context import shared_context
from ldaspark.settings import TableSettings
from ldaspark.tables.moves import Moves
from ldaspark.tables.share_sums import ShareSums, sums_in
from ldaspark.tables.sums import Sums
from ldaspark.tables.table import Context

log = logging.getLogger(__name__)


class ShareHistory(NamedTuple):
    sums: Dataset[Sums]  # in the new model's positions
    holds_the_rows: bool  # whether the run's own rows are among them, as those of `refine` are
    splits: Sequence[tuple[int, int]]  # the positions of each split topic's halves


def check_breakdowns(settings: TableSettings, previous: TrainedModel) -> None:
    """Refuse settings under which some of the previous model's history could not go on."""
    before = previous.metadata.settings
    has_history = ShareSums.name in previous.metadata.tables
    old_groups, new_groups = map(_names, [before.group_column, settings.group_column])
    changed = {
        "--date-column": before.date_column and not settings.date_column,
        "--period": before.date_column and before.period != settings.period,
        "--group-column": old_groups - new_groups,
        "--group-ranges": old_groups and before.group_ranges != settings.group_ranges,
    }
    for flag in filter(changed.get, changed) if has_history else ():
        raise InputError(
            f"With another {flag}, the shares of all earlier nights would be lost. Drop that flag,"
            " or train once on all rows without --incremental."
        )
    is_added = (settings.date_column and not before.date_column) or new_groups - old_groups
    if is_added or (not has_history and (settings.date_column or new_groups)):
        log.warning(
            "The previous model has no shares for some of these dates and groups, so those start with"
            " this run. To have the earlier rows in them, train once on all rows."
        )


def _names(group_column: str | None) -> set[str]:
    return {plain(name) for name in (group_column or "").split(",") if name}


def stored_sums(backend: Backend, previous: TrainedModel) -> Relation | None:
    if ShareSums.name not in previous.metadata.tables:
        return None
    return stored_table(backend, previous.table_location(ShareSums.name))


def share_history(
    backend: Backend,
    stored: Relation,
    context: Context,
    moves: Moves,
    holds_the_rows: bool,
) -> ShareHistory:
    """Move a previous model's sums to this model's topics and families."""
    shared = shared_context(backend, context)
    sums = stored.read(stored.schema).map_partitions(
        lambda tables: (own for rows in tables for own in sums_in(shared(), moves, rows))
    )
    return ShareHistory(sums, holds_the_rows, moves.splits)
