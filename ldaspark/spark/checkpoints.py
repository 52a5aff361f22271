"""Checkpoints in Parquet, which any later application can resume from."""

import logging
import time
from typing import Any

import pyarrow as pa
from pyspark import RDD
from pyspark.sql import DataFrame, SparkSession

from ldaspark.errors import InputError
from ldaspark.gibbs.loop import State, TraceRow
from ldaspark.gibbs.priors import Priors
from ldaspark.gibbs.schedule import Schedule
from ldaspark.gibbs.shard import Shard
from ldaspark.model import store
from ldaspark.model.folder import Place
from ldaspark.spark import sharding
from ldaspark.spark.hadoop import read_parquet

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
_MARK = "complete.json"
_KEPT = 2
_WORK_PER_COST = 25
_FIRST_COST = 1.0  # seconds, before one has been timed

TRACE = pa.schema({"iteration": pa.int32(), **dict.fromkeys(TraceRow._fields[1:], pa.float64())})


def trace_table(state: State) -> pa.Table:
    return pa.Table.from_pylist([row._asdict() for row in state.trace], TRACE)


class Checkpoints:
    """`identity` names all that the run depends on; a checkpoint with another is never used."""

    def __init__(
        self, spark: SparkSession, folder: Place, identity: dict[str, Any], interval: int | None
    ) -> None:
        self._spark, self._folder, self._identity, self._interval = (
            spark,
            folder,
            identity,
            interval,
        )
        self._since, self._cost = time.perf_counter(), _FIRST_COST
        self._last_sweeps = 0
        self.seconds = 0.0

    def usable(self) -> list[Place]:
        """Those marked complete, newest first."""
        folders = (self._folder / name for name in reversed(self._folder.names()))
        return [folder for folder in folders if (folder / _MARK).read_json()]

    def check_identity(self, discard: bool) -> None:
        for folder in self.usable()[:1]:
            mark = (folder / _MARK).read_json()
            if mark["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"The checkpoint {folder} is from a later release. Upgrade ldaspark."
                )
            changes = [
                f"the {name}" if not name.startswith("--") else f"{name} (was {old!r})"
                for name, old in mark["identity"].items()
                if self._identity.get(name) != old
            ]
            # A changed flag explains the changes to what is derived from it.
            changes = [change for change in changes if change.startswith("--")] or changes[:1]
            if changes and not discard:
                raise InputError(
                    f"An unfinished run is checkpointed in {self._folder}, but {', '.join(changes)}"
                    " changed. Change it back to resume, or add --overwrite to start afresh."
                )
            if changes:
                log.warning("Starting afresh: %s changed since the checkpoint.", ", ".join(changes))
                self._folder.delete()

    def due(self, state: State) -> bool:
        if state.sweeps == state.schedule.iterations:
            return False
        if self._interval:
            return state.sweeps - self._last_sweeps >= self._interval
        # Writing takes a few rounds' time, which is all there is to go by at first.
        cost = self._cost if self.seconds else max(self._cost, 3 * state.trace[-1].seconds)
        return time.perf_counter() - self._since > _WORK_PER_COST * cost

    def save(self, state: State, shards: "RDD[Shard]", began: float) -> None:
        """`began` is when work on this checkpoint started, by `time.perf_counter`."""
        folder = self._folder / f"{state.sweeps:09d}"
        (folder / _MARK).delete()
        folder.delete()
        frame = sharding.to_frame(self._spark, shards)
        frame.write.option("parquet.enable.dictionary", False).parquet(
            (folder / "shards").uri, compression="none"
        )
        store.write_counts(folder / "counts", state.counts)
        if state.count_sums:
            store.write_counts(folder / "count_sums", state.count_sums)
        (folder / "trace").write_table(trace_table(state))
        mark = {
            "format_version": FORMAT_VERSION,
            "identity": self._identity,
            "sweeps": state.sweeps,
            "samples": state.samples,
            "schedule": state.schedule._asdict(),
            "learned": state.learned and state.learned.as_lists(),
        }
        (folder / _MARK).write_json(mark)
        kept = [each.uri for each in self.usable() if each.uri <= folder.uri][:_KEPT]
        for name in self._folder.names():
            if (self._folder / name).uri not in kept:
                (self._folder / name / _MARK).delete()
                (self._folder / name).delete()
        self._since, self._last_sweeps = time.perf_counter(), state.sweeps
        self._cost = self._since - began
        self.seconds += self._cost
        log.info("Checkpoint after sweep %d, in %.1f s.", state.sweeps, self._cost)

    def load(self, folder: Place, n_words: int) -> tuple[State, DataFrame]:
        mark = (folder / _MARK).read_json()
        state = State(
            mark["sweeps"],
            Schedule(**mark["schedule"]),
            store.read_counts(folder / "counts", n_words),
            mark["learned"] and Priors.from_lists(mark["learned"]),
            store.read_counts(folder / "count_sums", n_words) if mark["samples"] else None,
            mark["samples"],
            tuple(TraceRow(**row) for row in (folder / "trace").read_table().to_pylist()),
        )
        self._last_sweeps = state.sweeps
        return state, read_parquet(self._spark, folder / "shards")
