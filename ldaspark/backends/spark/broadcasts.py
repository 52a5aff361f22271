"""A round's task on its way to the executors, with the counts cut into blocks of words."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, NamedTuple

from pyspark import Broadcast, SparkContext

from ldaspark.arrays import pool
from ldaspark.gibbs.kernels.counts import Counts, stacked
from ldaspark.gibbs.step import Sweep, Task

# What a thread must copy for its jobs to be shown, scheduled and cancelled with the caller's.
_JOB_PROPERTIES = (
    "spark.jobGroup.id",
    "spark.job.description",
    "spark.job.interruptOnCancel",
    "spark.job.tags",
    "spark.scheduler.pool",
)


class Snapshot(NamedTuple):
    """The broadcasts of one round. One broadcast uses one core of the driver, so a large one is cut up."""

    head: "Broadcast[Task]"
    blocks: "list[Broadcast[Counts]]"

    @classmethod
    def broadcast(
        cls, context: SparkContext, task: Task, word_ranges: list[int] | None, sent_as: type[Counts]
    ) -> "Snapshot":
        if not isinstance(task, Sweep):
            return cls(context.broadcast(task), [])
        if not word_ranges:
            whole: Task = task._replace(counts=sent_as(*task.counts))
            return cls(context.broadcast(whole), [])
        blocks = [sent_as(*task.counts.block(*rows)) for rows in pairwise(word_ranges)]
        head: Task = task._replace(counts=task.counts.block(0, 0))
        return cls(context.broadcast(head), side_by_side(context, context.broadcast, blocks))

    def task(self) -> Task:
        task = self.head.value
        if self.blocks and isinstance(task, Sweep):
            return task._replace(counts=stacked([block.value for block in self.blocks]))
        return task

    def destroy(self) -> None:
        self.head.destroy()
        for block in self.blocks:
            block.destroy()


def side_by_side(
    context: SparkContext, call: Callable[[Any], Any], items: Sequence[Any]
) -> list[Any]:
    """Call Spark once for each item, on as many threads as the driver has cores."""
    properties = {name: context.getLocalProperty(name) for name in _JOB_PROPERTIES}

    def inherit() -> None:
        for name, value in properties.items():
            if value is not None:
                context.setLocalProperty(name, value)

    with ThreadPoolExecutor(max(pool.cores(), 2), initializer=inherit) as threads:
        return list(threads.map(call, items))
