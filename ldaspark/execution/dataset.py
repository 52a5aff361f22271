"""A collection that is held in partitions: all that a job knows of where its data is."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")
Other = TypeVar("Other")

_MERGED_AT_ONCE = 16
_STRAIGHT_TO_THE_DRIVER = 32  # partitions


class Dataset(ABC, Generic[Item]):
    """Steps are lazy, and may be run again. They must cope with a partition that is empty."""

    n_partitions: int

    @abstractmethod
    def map_partitions_with_index(
        self, step: Callable[[int, Iterator[Item]], Iterable[Other]]
    ) -> "Dataset[Other]":
        """Run a step over each partition's number and items."""

    @abstractmethod
    def shuffle(self, count: int) -> "Dataset[Any]":
        """Of items (key, value), the values, in `count` partitions: equal keys come together."""

    @abstractmethod
    def union(self, other: "Dataset[Any]") -> "Dataset[Any]": ...

    @abstractmethod
    def cache(self) -> "Dataset[Item]":
        """The same items, computed once, and held until `release` or the end of the job."""

    @abstractmethod
    def unpersist(self) -> None: ...

    @abstractmethod
    def collect(self) -> list[Item]: ...

    @abstractmethod
    def iterate(self) -> Iterator[Item]:
        """Bring the items here, holding a partition at a time at most."""

    @abstractmethod
    def share(self, value: Other) -> Callable[[], Other]:
        """A way for steps to get a large value, which they must not change."""

    def map_on_all_cores(self, step: Callable[[Item], Other]) -> "Dataset[Other]":
        """`each` and `keep` for a step in slow Python, on all cores however few the partitions."""
        return self.map(step).cache()

    def map_partitions(self, step: Callable[[Iterator[Item]], Iterable[Other]]) -> "Dataset[Other]":
        return self.map_partitions_with_index(lambda _, items: step(items))

    def map(self, step: Callable[[Item], Other]) -> "Dataset[Other]":
        return self.map_partitions(partial(map, step))

    def of_type(self, kind: type[Other]) -> "Dataset[Other]":
        return self.map_partitions(lambda items: (item for item in items if isinstance(item, kind)))

    def reduce(self, merge: Callable[[Sequence[Item]], Item]) -> Item:
        """Merge summaries, whose order must not matter, by a tree."""
        totals = self.map_partitions(partial(merged, merge))
        if self.n_partitions > _STRAIGHT_TO_THE_DRIVER:
            nodes = math.isqrt(self.n_partitions)
            keyed = totals.map_partitions_with_index(
                lambda number, items: ((number % nodes, item) for item in items)
            )
            totals = keyed.shuffle(nodes).map_partitions(partial(merged, merge))
        return merge(totals.collect())


def merged(merge: Callable[[Sequence[Item]], Item], items: Iterable[Item]) -> list[Item]:
    """The items as one, or none. Only a few are held at a time."""
    held: list[Item] = []
    for item in items:
        held = [merge([*held, item])] if len(held) == _MERGED_AT_ONCE else [*held, item]
    return [merge(held)] if len(held) > 1 else held


def summed(tallies: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Whole numbers, or arrays of them, by name."""
    names = dict.fromkeys(name for tally in tallies for name in tally)
    return {name: sum(tally[name] for tally in tallies if name in tally) for name in names}
