"""How often a generated name fits its topic's commonest label, beside an earlier release.

python scripts/benchmarks/names.py FILE.parquet:K ... [--release CHECKOUT]

A file has the columns `id`, `text`, `label` and `vector`. A name fits if, of all the labels, the texts of
that one are nearest to it by the embedder. A phrase is a name of several words that has no comma.
"""

import argparse
import re
from pathlib import Path
from typing import Any

import categories
import command
import numpy as np
import pandas as pd
from labelled_corpora import EMBEDDER
from sklearn.preprocessing import normalize

from ldaspark.text.embedder import fetch
from ldaspark.text.links import CONNECTIVES


def judged(file: Path, n_topics: str, **options: Any) -> str:
    rows = pd.read_parquet(file).set_index("id")
    means = pd.DataFrame(normalize(np.stack(rows.vector))).groupby(rows.label.to_numpy()).mean()
    with command.trained(command.PLAIN, file, "--topics", n_topics, **options) as (_, model):
        rows["topic"] = categories.tops(model).top_topic
        names = dict(zip(model.topic_ids, model.names, strict=True))
    vectors = dict(zip(names, fetch(EMBEDDER).embed(list(names.values())), strict=True))
    fits = []
    covered = []
    for topic, own in rows.groupby("topic"):
        fits.append(
            means.index[(normalize(means) @ vectors[topic]).argmax()] == own.label.mode()[0]
        )
        words = [word for word in names[topic].split() if word not in CONNECTIVES]
        if len(words) == 2 and "," not in names[topic]:
            has_both = [own.text.str.contains(re.escape(word), case=False) for word in words]
            covered.append((has_both[0] & has_both[1]).mean() >= 0.5)
    return f"{np.mean(fits):.0%} fit; {sum(covered)} of {len(covered)} phrases are in half of the documents"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+")
    parser.add_argument("--release", type=Path)
    options = parser.parse_args()
    for name, n_topics in (job.split(":") for job in options.jobs):
        file = Path(name).resolve()
        print(f"{file.stem}, K = {n_topics}: {judged(file, n_topics)}", flush=True)
        if options.release:
            print(f"  the release: {judged(file, n_topics, **command.of_release(options.release))}")
