"""A collection that is held in partitions, as an RDD is. It is all that a step knows of its data."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")
Item_co = TypeVar("Item_co", covariant=True)
Other = TypeVar("Other")

_MERGED_AT_ONCE = 16
_MAX_DIRECT_PARTITIONS = 32  # partitions


class Dataset(ABC, Generic[Item_co]):
    """Functions are applied lazily, may be applied again, and must cope with an empty partition.

    A backend provides the seven abstract methods. The others are written in terms of those.
    """

    n_partitions: int

    @abstractmethod
    def map_partitions_with_index(
        self, step: Callable[[int, Iterator[Item_co]], Iterable[Other]]
    ) -> "Dataset[Other]":
        """Apply a function to each partition's number and items."""

    @abstractmethod
    def shuffle(self: "Dataset[tuple[int, Other]]", count: int) -> "Dataset[Other]":
        """Send the value of each (key, value) item to partition `key % count`."""

    @abstractmethod
    def union(self, other: "Dataset[Other]") -> "Dataset[Item_co | Other]":
        """Return the partitions of both."""

    @abstractmethod
    def cache(self) -> "Dataset[Item_co]":
        """Compute the items once, and hold them until `unpersist` or the end of the job."""

    @abstractmethod
    def unpersist(self) -> None:
        """Free what `cache` holds."""

    @abstractmethod
    def collect(self) -> list[Item_co]:
        """Bring all the items to the driver."""

    @abstractmethod
    def iterate(self) -> Iterator[Item_co]:
        """Bring the items to the driver, holding at most one partition at a time."""

    def map_on_all_cores(self, step: Callable[[Item_co], Other]) -> "Dataset[Other]":
        """Apply a CPU-heavy Python function to every item, using all cores, and cache the results."""
        return self.map(step).cache()

    def map_partitions(
        self, step: Callable[[Iterator[Item_co]], Iterable[Other]]
    ) -> "Dataset[Other]":
        return self.map_partitions_with_index(lambda _, items: step(items))

    def map(self, step: Callable[[Item_co], Other]) -> "Dataset[Other]":
        return self.map_partitions(partial(map, step))

    def of_type(self, kind: type[Other]) -> "Dataset[Other]":
        """Keep the items of one type."""
        return self.map_partitions(lambda items: (item for item in items if isinstance(item, kind)))

    def reduce(self, merge: Callable[[Sequence[Item_co]], Item_co]) -> Item_co:
        """Merge all items into one, by a tree. The order of merging must not matter."""
        totals = self.map_partitions(partial(merged, merge))
        if self.n_partitions > _MAX_DIRECT_PARTITIONS:
            nodes = math.isqrt(self.n_partitions)
            keyed = totals.map_partitions_with_index(
                lambda number, items: ((number % nodes, item) for item in items)
            )
            totals = keyed.shuffle(nodes).map_partitions(partial(merged, merge))
        return merge(totals.collect())


def merged(merge: Callable[[Sequence[Item]], Item], items: Iterable[Item]) -> list[Item]:
    """Merge the items into a list of one, or of none, holding only a few at a time."""
    held: list[Item] = []
    for item in items:
        held.append(item)
        if len(held) > _MERGED_AT_ONCE:
            held = [merge(held)]
    return [merge(held)] if len(held) > 1 else held


def summed(tallies: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Add up dicts of whole numbers, or of arrays of them, key by key."""
    names = dict.fromkeys(name for tally in tallies for name in tally)
    return {name: sum(tally[name] for tally in tallies if name in tally) for name in names}
