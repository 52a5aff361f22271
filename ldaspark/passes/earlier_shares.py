"""The shares over time and by group that an incremental run goes on from."""

import logging

from ldaspark.execution.backend import Backend
from ldaspark.execution.dataset import Dataset
from ldaspark.execution.file_sources import stored_table
from ldaspark.model.trained_model import TrainedModel
from ldaspark.passes.score import shared_context
from ldaspark.tables.share_sums import ShareSums, sums_in
from ldaspark.tables.sums import Sums
from ldaspark.tables.table import Context

log = logging.getLogger(__name__)

_BREAKDOWNS = "date_column", "period", "group_column"


def earlier_shares(
    backend: Backend, context: Context, previous: TrainedModel
) -> Dataset[Sums] | None:
    """Return the previous model's sums, or None if it has none that divide the documents alike."""
    table = ShareSums(context)
    if not table.is_written():
        return None
    before = previous.manifest.get("settings", {})
    is_alike = all(before.get(name) == getattr(context.settings, name) for name in _BREAKDOWNS)
    if is_alike and table.name in previous.manifest["tables"]:
        stored = stored_table(backend, previous.table_location(table.name))
        if stored.schema.field("group").type == context.group_type:
            shared = shared_context(backend, context)
            ids = previous.topic_ids
            return stored.read(table.schema()).map_partitions(
                lambda tables: (own for rows in tables for own in sums_in(shared(), ids, rows))
            )
    log.warning(
        "The shares by period and group start with this run: the previous model has none for these"
        " dates and groups. To have the earlier rows in them, train once on all rows."
    )
    return None
