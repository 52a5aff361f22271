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


class Parts(ABC, Generic[Item]):
    """Steps are lazy, and may be run again. They must cope with a partition that is empty."""

    count: int  # of partitions

    @abstractmethod
    def numbered(self, step: Callable[[int, Iterator[Item]], Iterable[Other]]) -> "Parts[Other]":
        """Run a step over each partition's number and items."""

    @abstractmethod
    def group(self, count: int) -> "Parts[Any]":
        """Of items (key, value), the values, in `count` partitions: equal keys come together."""

    @abstractmethod
    def union(self, other: "Parts[Any]") -> "Parts[Any]": ...

    @abstractmethod
    def keep(self) -> "Parts[Item]":
        """The same items, computed once, and held until `release` or the end of the job."""

    @abstractmethod
    def release(self) -> None: ...

    @abstractmethod
    def collect(self) -> list[Item]: ...

    @abstractmethod
    def stream(self) -> Iterator[Item]:
        """Bring the items here, holding a partition at a time at most."""

    @abstractmethod
    def share(self, value: Other) -> Callable[[], Other]:
        """A way for steps to get a large value, which they must not change."""

    def spread(self, step: Callable[[Item], Other]) -> "Parts[Other]":
        """`each` and `keep` for a step in slow Python, on all cores however few the partitions."""
        return self.each(step).keep()

    def map(self, step: Callable[[Iterator[Item]], Iterable[Other]]) -> "Parts[Other]":
        return self.numbered(lambda _, items: step(items))

    def each(self, step: Callable[[Item], Other]) -> "Parts[Other]":
        return self.map(partial(map, step))

    def only(self, kind: type[Other]) -> "Parts[Other]":
        return self.map(lambda items: (item for item in items if isinstance(item, kind)))

    def total(self, merge: Callable[[Sequence[Item]], Item]) -> Item:
        """Merge summaries, whose order must not matter, by a tree."""
        totals = self.map(partial(merged, merge))
        if self.count > _STRAIGHT_TO_THE_DRIVER:
            nodes = math.isqrt(self.count)
            keyed = totals.numbered(
                lambda number, items: ((number % nodes, item) for item in items)
            )
            totals = keyed.group(nodes).map(partial(merged, merge))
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
