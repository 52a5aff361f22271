"""The default job on generated log lines that are mostly copies, beside each kernel.

python scripts/benchmarks/templated_logs.py
"""

import tempfile
from pathlib import Path

import command
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

LINES = 700_000
TEMPLATES = 300
TOPICS = 50
DEAD = 0.1  # of an average topic's share


def lines() -> list[str]:
    """Each template has a service, six of that service's words, and a host. Both follow Zipf's law."""
    random = np.random.default_rng(0)
    templates = []
    for service in random.integers(40, size=TEMPLATES):
        words = (f"word{service * 10 + each}x" for each in random.choice(25, 6, replace=False))
        templates.append(f"service{service}x {' '.join(words)}")
    chosen, hosts = ((size ** random.random(LINES)).astype(int) for size in (TEMPLATES, 1500))
    return [f"{templates[one]} host{host}x" for one, host in zip(chosen, hosts, strict=True)]


if __name__ == "__main__":
    texts = lines()
    print(f"{1 - len(set(texts)) / len(texts):.0%} of the lines are copies.")
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "logs.parquet")
        pq.write_table(pa.table({"text": texts}), data)
        for flags in ([], ["--kernel", "grouped"]):
            run = command.train(command.PLAIN, data, "--topics", TOPICS, *flags)
            print(
                f"{' '.join(flags) or 'default'}: the {run.manifest['settings']['kernel']} kernel,"
                f" NPMI {run.manifest['measures']['npmi']:.3f},"
                f" {(run.shares < DEAD / TOPICS).sum()} dead topics; {run}",
                flush=True,
            )
