"""Train on the loopback cluster while an executor is killed every so often, beside an undisturbed run.

python scripts/churn.py CORPUS.parquet [--every 20] [--flags "--topics 100"] [--dynamic]
"""

import argparse
import random
import shutil
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from application import Application
from cluster import cluster, kill_tree

DYNAMIC = {
    "spark.dynamicAllocation.enabled": "true",
    "spark.dynamicAllocation.maxExecutors": 2,
    "spark.dynamicAllocation.executorIdleTimeout": "2s",
    "spark.executor.cores": 1,
}


def timed(application: Application, name: str, flags: str, every: float) -> float:
    chance, began, kills = random.Random(0), time.monotonic(), 0
    application.request(name, flags)
    while not application.is_done(name):
        time.sleep(0.1)
        is_due = time.monotonic() - began > every * (kills + 1)
        if is_due and (victims := application.victims("executor")):
            kill_tree(chance.choice(victims))
            kills += 1
    seconds = time.monotonic() - began
    print(
        f"{name}: {seconds:.0f} s, {kills} executors killed, {application.sweeps(name)} sweeps run,"
        f" {application.log(name).count('Recovering')} returns to a checkpoint",
        flush=True,
    )
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--every", type=float, default=20)
    parser.add_argument("--flags", default="--topics 100")
    parser.add_argument("--dynamic", action="store_true", help="with dynamic allocation")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        cluster(folder := Path(scratch)) as running,
        closing(Application(running, folder, DYNAMIC if options.dynamic else {})) as application,
    ):
        shutil.copy(options.corpus, folder / "corpus.parquet")
        timed(application, "warming", f"{options.flags} --iterations 2", float("inf"))
        calm = timed(application, "undisturbed", options.flags, float("inf"))
        rough = timed(application, "disturbed", options.flags, options.every)
        identical = application.result("disturbed") == application.result("undisturbed")
    print(f"{rough / calm:.2f} times as long, and {'identical' if identical else 'DIFFERENT'}.")
    sys.exit(not identical)
