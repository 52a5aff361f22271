"""Kill a Python worker, an executor or the driver at a random moment, and compare the models.

python scripts/faults.py [--trials 100] [--seed 0]

A trial counts only if the log shows the recovery that its kind calls for.
"""

import argparse
import itertools
import os
import random
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from application import Application
from cluster import LIBRARIES, cluster, kill_tree
from demo_corpus import paragraphs

import ldaspark

PROOFS = {
    "worker": r"Lost task(?!.*TaskKilled)",
    "executor": "Recovering from a failure",
    "driver": "Resuming after sweep",
}
_SWEEPS, _INTERVAL = 12, 5
_FLAGS = f"--topics 8 --shards 4 --iterations {_SWEEPS} --checkpoint-interval {_INTERVAL}"


class Trial(NamedTuple):
    kind: str
    sweep: int  # after which the blow fell
    recovered: bool
    identical: bool


def trials(folder: Path, count: int, seed: int) -> Iterator[Trial]:
    """Until `count` of them have needed recovery."""
    chance, home = random.Random(seed), Path(ldaspark.__file__).parents[1]
    properties = {
        "spark.speculation": "true",
        "spark.log.level": "WARN",
        # From here, so that each new executor finds the kernels compiled.
        "spark.executorEnv.PYTHONPATH": f"{home}{os.pathsep}{LIBRARIES}",
    }
    paragraphs()[::8].to_parquet(folder / "corpus.parquet")
    with (
        cluster(folder) as running,
        closing(Application(running, folder, properties)) as application,
    ):
        application.request("undisturbed", _FLAGS)
        expected, names = (
            application.result("undisturbed"),
            map("trial-{:03d}".format, itertools.count()),
        )
        for kind in itertools.islice(itertools.cycle([*PROOFS, "worker", "executor"]), count):
            for name in names:
                first = {"worker": 0, "executor": 1, "driver": _INTERVAL + 1}[kind]
                sweep = chance.randint(first, _SWEEPS)
                application.request(name, _FLAGS)
                _strike(application, name, kind, sweep, chance)
                identical = application.result(name) == expected
                recovered = _recovered(application, name, kind)
                yield Trial(kind, sweep, recovered, identical)
                if recovered:
                    break


def _strike(
    application: Application, name: str, kind: str, sweep: int, chance: random.Random
) -> None:
    """After sweep 0 is while preparing, and after the last is while writing."""
    while application.sweeps(name) < sweep and not application.is_done(name):
        time.sleep(0.01)
    time.sleep(chance.uniform(0, 0.2 if sweep % _SWEEPS else 0.6))
    while not application.is_done(name) and not _recovered(application, name, kind):
        if victims := application.victims(kind):
            kill_tree(chance.choice(victims))
            if kind == "driver":
                application.submit()
            if kind != "worker":  # which may just have finished its task
                return
            time.sleep(0.2)
        time.sleep(0.005)


def _recovered(application: Application, name: str, kind: str) -> bool:
    return bool(re.search(PROOFS[kind], application.log(name)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options, done = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        for trial in trials(Path(scratch), options.trials, options.seed):
            print(trial, flush=True)
            done.append(trial)
    identical, recovered = (
        sum(each.identical for each in done),
        sum(each.recovered for each in done),
    )
    print(f"{identical} of {len(done)} identical; {recovered} needed recovery.")
    sys.exit(identical != len(done))
