"""The categories that the default job finds, beside BERTopic and EVōC, and what choosing K costs.

python scripts/benchmarks/themes.py FILE.parquet ... [--seeds 3]

A file has the columns `id`, `text` and `label` or `folder`, and perhaps `vector`. The peers' groups are
read from FILE.clusters, which clusterers.py writes.
"""

import argparse
from pathlib import Path
from statistics import median

import categories
import command
import pandas as pd
import pyarrow.parquet as pq
from sklearn.metrics import normalized_mutual_info_score

LARGE = 0.01  # of the rows


def by_size(labels: pd.Series, layers: list[pd.Series], min_rows: int) -> tuple[int, int]:
    """Count the small and the large categories that are found."""
    shares = labels.value_counts(normalize=True)[list(categories.found(labels, layers, min_rows))]
    return int((shares < LARGE).sum()), int((shares >= LARGE).sum())


def ours(file: Path, labels: pd.Series, min_rows: int, seeds: int, *flags: str) -> str:
    counts = []
    seconds = []
    for seed in range(seeds):
        with command.trained(command.PLAIN, file, "--seed", seed, *flags) as (run, model):
            tops = categories.tops(model).loc[labels.index]
            counts.append(by_size(labels, [tops.top_topic, tops.top_family], min_rows))
            seconds.append(run.process.seconds)
            n_families = len(model.table("families"))
    given_k = command.train(command.PLAIN, file, "--topics", model.n_topics, *flags)
    nmi = normalized_mutual_info_score(labels, tops.top_family.fillna(-1))
    return (
        f"{counts}; {model.n_topics} topics in {n_families} families, at an NMI of {nmi:.3f};"
        f" {tops.top_topic.isna().mean():.0%} left out; {median(seconds):.0f} s, or"
        f" {median(seconds) / given_k.process.seconds:.2f} runs at that K"
    )


def peers(file: Path, labels: pd.Series, min_rows: int) -> None:
    groups = pd.read_parquet(file).set_axis(labels.index)
    groups = groups.where(groups >= 0)
    for peer in ("BERTopic", "EVōC"):
        layers = [groups[name] for name in groups if name.startswith(peer)]
        print(
            f"  {peer}: {by_size(labels, layers, min_rows)}; layers of"
            f" {[layer.nunique() for layer in layers]}; the finest leaves out {layers[0].isna().mean():.0%}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    for file in options.files:
        columns = pq.read_schema(file).names
        column = "label" if "label" in columns else "folder"
        min_rows = categories.MIN_ROWS if column == "label" else categories.MIN_FOLDER_ROWS
        labels = pd.read_parquet(file, columns=["id", column]).set_index("id")[column]
        print(f"{file.stem}: (small, large) of {by_size(labels, [labels], min_rows)}")
        print(f"  words: {ours(file, labels, min_rows, options.seeds)}", flush=True)
        if "vector" in columns:
            found = ours(file, labels, min_rows, options.seeds, "--embedding-column", "vector")
            print(f"  vectors: {found}", flush=True)
        if file.with_suffix(".clusters").exists():
            peers(file.with_suffix(".clusters"), labels, min_rows)
