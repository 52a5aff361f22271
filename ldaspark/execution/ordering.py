"""Bring results that were worked out elsewhere back to the items that they belong to, in order."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from ldaspark.execution.dataset import Dataset, Item, Other


class _Numbered(NamedTuple):
    number: int
    item: Any


def zip_partitions(
    items: Dataset[Item],
    keyed_values: Dataset[tuple[int, Any]],
    step: Callable[[list[Item], list[Any]], Iterable[Other]],
) -> Dataset[Other]:
    """Apply a function to each partition's items, in their order, and to the values keyed to its number."""

    def apply(arrived: Iterator[Any]) -> Iterable[Other]:
        held = list(arrived)
        numbered = {each.number: each.item for each in held if isinstance(each, _Numbered)}
        values = [each for each in held if not isinstance(each, _Numbered)]
        return step([numbered[number] for number in sorted(numbered)], values)

    keyed = items.map_partitions_with_index(
        lambda partition, own: ((partition, _Numbered(*pair)) for pair in enumerate(own))
    )
    return keyed.union(keyed_values).shuffle(items.n_partitions).map_partitions(apply)
