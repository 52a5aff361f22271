"""The driver's work in a round, for each non-zero count, with executors that merge by word range.

python scripts/benchmarks/driver.py
"""

import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import generated
import numpy as np
from pyspark import SparkContext
from pyspark.core import rdd

import ldaspark
from ldaspark.backends.spark import engine
from ldaspark.backends.spark.session import session
from ldaspark.gibbs import loop
from ldaspark.gibbs.kernels import likelihood

SPENT: Counter[str] = Counter()
ROUNDS: list[dict[str, float]] = []


@contextmanager
def timing(name: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    SPENT[name] += time.perf_counter() - began


@contextmanager
def receiving(*arguments: Any, real: Any = rdd._load_from_socket) -> Iterator[Any]:
    with timing("receiving"), real(*arguments) as stream:
        yield stream


def one_round(*arguments: Any, real: Any = loop.Sampler._round) -> loop.State:
    SPENT.clear()
    state = real(*arguments)
    SPENT["the rest"] = state.trace[-1].seconds - SPENT["engine"] - SPENT["merging"]
    ROUNDS.append({name: 1e9 * SPENT[name] / len(state.counts.values) for name in SPENT})
    return state


if __name__ == "__main__":
    timers = [
        (SparkContext, "broadcast", "broadcasting"),
        (engine.SparkEngine, "run", "engine"),
        (loop, "add", "merging"),
        (likelihood, "words_part", "merging"),
    ]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        data = generated.write(folder / "text", 20_000_000)
        spark = stack.enter_context(
            session("driver", "local[2]", {"spark.default.parallelism": "16"})
        )
        for owner, attribute, name in timers:
            stack.enter_context(
                patch.object(owner, attribute, timing(name)(getattr(owner, attribute)))
            )
        stack.enter_context(patch.object(rdd, "_load_from_socket", receiving))
        stack.enter_context(patch.object(loop.Sampler, "_round", one_round))
        settings = {"iterations": 12, "init": "random", "distributions": False}
        ldaspark.train(spark, data, folder / "model", topics=1000, **settings)
    print("Nanoseconds a count; only merging runs on all cores.")
    for name in ("broadcasting", "receiving", "the rest", "merging"):
        print(f"{name}: {np.median([each[name] for each in ROUNDS]):.1f}")
