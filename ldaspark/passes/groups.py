"""Find the group columns that hold many numbers, and the bounds of the ranges to cut them into."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.corpus import ranges
from ldaspark.corpus.batches import Encoded, Tokenised
from ldaspark.corpus.columns import Columns
from ldaspark.execution.dataset import Dataset
from ldaspark.model.trained_model import TrainedModel
from ldaspark.settings import TableSettings

log = logging.getLogger(__name__)

_SAMPLE = 10_000
_MAX_DISTINCT_VALUES = 30  # distinct values


class _Sample(NamedTuple):
    """The numbers of the rows with the lowest digests."""

    digests: NDArray[np.int64]
    numbers: NDArray[np.float64]
    is_numeric: bool


def group_ranges(
    batches: Dataset[Encoded] | Dataset[Tokenised],
    columns: Columns,
    settings: TableSettings,
    earlier: TrainedModel | None,
) -> dict[str, list[float]]:
    """Return the bounds by column. An earlier model's stay, so that its tables and these can be joined."""
    if settings.group_ranges < 2:
        return {}
    names = [
        name
        for name in columns.groups
        if name != columns.language and ranges.may_hold_numbers(columns.type_of(name))
    ]
    before = earlier.manifest if earlier else {}
    is_same = before.get("settings", {}).get("group_ranges") == settings.group_ranges
    found = {
        name: before["group_ranges"][name]
        for name in names
        if is_same and name in before["group_ranges"]
    }
    for name in set(names) - found.keys():
        sample = batches.map(partial(_sample, name)).reduce(_merge)
        if sample.is_numeric and len(np.unique(sample.numbers)) > _MAX_DISTINCT_VALUES:
            found[name] = ranges.bounds_for(sample.numbers, settings.group_ranges)
            log.info(
                "The numbers in %r are cut into ranges. --group-ranges 0 keeps each value.", name
            )
    return dict(sorted(found.items()))


def _sample(name: str, batch: Encoded | Tokenised) -> _Sample:
    numbers, is_numeric = ranges.numbers_in(batch.metadata.kept.field(name))
    kept = np.isfinite(numbers)
    return _Sample(batch.metadata.digests[kept], numbers[kept], is_numeric)


def _merge(parts: Sequence[_Sample]) -> _Sample:
    digests, numbers = (np.concatenate([part[field] for part in parts]) for field in (0, 1))
    lowest = np.lexsort((numbers, digests))[:_SAMPLE]
    return _Sample(digests[lowest], numbers[lowest], all(part.is_numeric for part in parts))
