"""Partitions on this machine. Steps run on threads, and what is kept waits in a temporary file."""

import pickle
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain, pairwise
from typing import Any

import loky

from ldaspark.backends.local.spill import Span, Spill
from ldaspark.backends.local.workers import Workers
from ldaspark.errors import LdasparkError
from ldaspark.execution.dataset import Dataset, Item, Other

Partition = Callable[[], Iterable[Item]]

_PARTITION_BYTES = 128_000_000


class LocalDataset(Dataset[Item]):
    def __init__(
        self,
        partitions: Sequence[Partition[Item]],
        cores: int,
        stack: ExitStack,
        spill: Spill | None = None,
    ) -> None:
        self._partitions = partitions
        self._cores = cores
        self._stack = stack
        self._spill = spill
        self.n_partitions = len(partitions)

    def map_partitions_with_index(
        self, step: Callable[[int, Iterator[Item]], Iterable[Other]]
    ) -> Dataset[Other]:
        def run(number: int) -> Iterable[Other]:
            return step(number, iter(self._partitions[number]()))

        return LocalDataset(
            [partial(run, number) for number in range(self.n_partitions)], self._cores, self._stack
        )

    def union(self, other: Dataset[Other]) -> Dataset[Item | Other]:
        assert isinstance(other, LocalDataset)
        return LocalDataset([*self._partitions, *other._partitions], self._cores, self._stack)

    def shuffle(self: "LocalDataset[tuple[int, Other]]", count: int) -> Dataset[Other]:
        spill = Spill()
        groups = [list[Span]() for _ in range(count)]
        for key, span in chain(*self._run(lambda item: (item[0], spill.put(item[1])))):
            groups[key % count].append(span)
        # The file goes when the last step that reads it does.
        return LocalDataset(
            [partial(spill.items, spans) for spans in groups], self._cores, self._stack
        )

    def cache(self) -> Dataset[Item]:
        spill = self._new_spill()
        return self._kept(spill, self._run(spill.put))

    def map_on_all_cores(self, step: Callable[[Item], Other]) -> Dataset[Other]:
        """Work on the items here. If that takes a while, hand some of them to worker processes."""
        spill = self._new_spill()
        spans: dict[int, Span] = {}
        pending: dict[Future[bytes], int] = {}
        try:
            with closing(Workers(self._cores - 1)) as workers:
                for number, item in enumerate(self.iterate()):
                    for done in [each for each in pending if each.done()]:
                        spans[pending.pop(done)] = spill.put_pickled(done.result())
                    if (pool := workers.ready_pool()) and len(pending) < 2 * workers.count:
                        pending[pool.submit(_pickled_result, step, item)] = number
                    else:
                        spans[number] = spill.put(step(item))
                spans |= {
                    number: spill.put_pickled(each.result()) for each, number in pending.items()
                }
        except loky.BrokenProcessPool:
            raise LdasparkError(
                "A worker process died, perhaps for lack of memory. Run again."
            ) from None

        # The new partitions are consecutive runs, which keeps the input's order.
        count = min(self._cores * (spill.size // _PARTITION_BYTES // self._cores + 1), len(spans))
        bounds = pairwise(len(spans) * part // count for part in range(count + 1))
        return self._kept(spill, [[spans[number] for number in range(*pair)] for pair in bounds])

    def unpersist(self) -> None:
        if self._spill:
            self._spill.close()

    def collect(self) -> list[Item]:
        return list(chain(*self._run(lambda item: item)))

    def iterate(self) -> Iterator[Item]:
        return (item for partition in self._partitions for item in partition())

    def _new_spill(self) -> Spill:
        spill = Spill()
        self._stack.callback(spill.close)
        return spill

    def _kept(self, spill: Spill, spans: Sequence[Sequence[Span]]) -> Dataset[Any]:
        return LocalDataset(
            [partial(spill.items, own) for own in spans], self._cores, self._stack, spill
        )

    def _run(self, take: Callable[[Item], Other]) -> list[list[Other]]:
        """Apply `take` to every item on threads. After a failure each thread stops at its next item."""
        stopped = threading.Event()

        def run(partition: Partition[Item]) -> list[Other]:
            taken = []
            for item in () if stopped.is_set() else partition():
                if stopped.is_set():
                    break
                taken.append(take(item))
            return taken

        if self.n_partitions == 1:
            return [run(self._partitions[0])]
        with ThreadPoolExecutor(self._cores) as pool:
            try:
                return list(pool.map(run, self._partitions))
            finally:
                stopped.set()


def _pickled_result(step: Callable[[Item], object], item: Item) -> bytes:
    return pickle.dumps(step(item), pickle.HIGHEST_PROTOCOL)
