"""The whole `ldaspark train` process on `local[2]`, timed and weighed from outside."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import psutil
from corpora import Corpus

import ldaspark


class Run(NamedTuple):
    seconds: float
    manifest: dict[str, Any]
    rounds: np.ndarray  # seconds of each
    model: ldaspark.TopicModel
    peak_bytes: int  # of all its processes together
    driver_bytes: int  # of the driver's Python alone

    @property
    def tokens_per_second(self) -> float:
        """Over all rounds, the first one's loading of kernels included."""
        return self.manifest["corpus"]["tokens"] * self.manifest["sweeps"] / self.rounds.sum()

    def topic_word(self, corpus: Corpus) -> np.ndarray:
        assert sorted(self.model.vocabulary) == corpus.vocabulary
        return self.model.topic_word[:, np.argsort(self.model.vocabulary)]


def on_tokens(corpus: Corpus, *flags: object, python: str = sys.executable) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "tokens.parquet")
        pd.DataFrame({"tokens": corpus.train_words()}).reset_index(names="id").to_parquet(file)
        return train(file, "--min-doc-count", 1, *flags, python=python)


def train(data: Path, *flags: object, python: str = sys.executable) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "model")
        line = [
            python,
            "-m",
            "ldaspark",
            "train",
            "--master",
            "local[2]",
            "--input",
            data,
            "--output",
            output,
            *flags,
        ]
        began, peak, driver = time.perf_counter(), 0, 0
        process = psutil.Popen(list(map(str, line)), stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                sizes = [
                    each.memory_info().rss for each in [process, *process.children(recursive=True)]
                ]
                peak, driver = max(peak, sum(sizes)), max(driver, sizes[0])
            time.sleep(0.5)
        seconds = time.perf_counter() - began
        manifest = json.loads((output / "manifest.json").read_text())
        rounds = pd.read_parquet(output / "trace").seconds.to_numpy()
        return Run(seconds, manifest, rounds, ldaspark.load(output), peak, driver)
