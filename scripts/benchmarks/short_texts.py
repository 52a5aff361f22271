"""Topics of short texts against people's labels, beside k-means and BERTopic on the same vectors.

python scripts/benchmarks/short_texts.py FILE.parquet... [--seeds 3] [--speed 100000]

A file has the columns `text` and `label`, and perhaps `vector`; otherwise the vectors are computed.
Every system's topics get their ten words in one way, so that NPMI compares the groupings alone.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import command
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import normalized_mutual_info_score
from sklearn.preprocessing import normalize

import ldaspark
from ldaspark.text.embedder import fetch
from ldaspark.text.english import STOP_WORDS

System = Callable[[list[str], np.ndarray, int, int], np.ndarray]


def ours(texts: list[str], vectors: np.ndarray | None, n_topics: int, seed: int) -> np.ndarray:
    model = ldaspark.fit(texts, n_topics, embeddings=vectors, seed=seed)
    return model.table("doc_topics").sort_by("doc_id")["top_topic"].fill_null(-1).to_numpy()


def bertopic(texts: list[str], vectors: np.ndarray, n_topics: int | None, seed: int) -> np.ndarray:
    from bertopic import BERTopic

    np.random.seed(seed)
    clusterer = KMeans(n_topics, random_state=seed) if n_topics else None
    return np.array(
        BERTopic(language=None, hdbscan_model=clusterer).fit_transform(texts, vectors)[0]
    )


SYSTEMS: dict[str, System] = {
    "ldaspark": ours,
    "plain": lambda texts, _, k, seed: ours(texts, None, k, seed),
    "k-means": lambda _, vectors, k, seed: KMeans(k, random_state=seed).fit_predict(vectors),
    "BERTopic-K": bertopic,
    "BERTopic": lambda texts, vectors, _, seed: bertopic(texts, vectors, None, seed),
}


def npmi(counts: sparse.csr_array, groups: np.ndarray) -> float:
    """Return the mean NPMI of each group's ten commonest words. Outliers, at −1, are no group."""
    occurs = (counts > 0).astype(float).tocsc()
    scores = []
    for group in np.unique(groups[groups >= 0]):
        totals = counts[np.flatnonzero(groups == group)].sum(axis=0)
        top = occurs[:, np.argsort(-totals, kind="stable")[:10]]
        joint = (top.T @ top).toarray() / top.shape[0] + 1e-12
        alone = np.diag(joint)
        scores.append(
            (np.log(joint / np.outer(alone, alone)) / -np.log(joint))[np.triu_indices(10, 1)]
        )
    return float(np.mean(scores))


def read(file: Path, embedder: str) -> pd.DataFrame:
    frame = pd.read_parquet(file)
    if "vector" not in frame:
        frame["vector"] = list(fetch(embedder).embed(list(frame.text)))
    return frame


def quality(frame: pd.DataFrame, seeds: int, names: list[str]) -> None:
    texts = list(frame.text)
    vectors = normalize(np.stack(frame.vector))
    counts = sparse.csr_array(
        CountVectorizer(stop_words=[*STOP_WORDS], min_df=5).fit_transform(texts)
    )
    for name in names:
        runs = [SYSTEMS[name](texts, vectors, frame.label.nunique(), seed) for seed in range(seeds)]
        nmi = np.mean([normalized_mutual_info_score(frame.label, groups) for groups in runs])
        coherence = np.mean([npmi(counts, groups) for groups in runs])
        print(f"  {name}: NMI {nmi:.3f}, NPMI {coherence:.3f}", flush=True)


def speed(frames: list[pd.DataFrame], n_texts: int, with_bertopic: bool) -> None:
    """Time whole jobs at K = 100, on texts that are each two of one label, with their mean vector."""
    given = pd.concat(frames, ignore_index=True)
    random = np.random.default_rng(0)
    first = random.integers(len(given), size=n_texts)
    by_label = given.groupby("label").indices
    second = np.array([random.choice(by_label[label]) for label in given.label.to_numpy()[first]])
    texts = list(given.text.to_numpy()[first] + " " + given.text.to_numpy()[second])
    vectors = normalize(np.stack(given.vector))
    vectors = normalize(vectors[first] + vectors[second], copy=False)
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "texts.parquet")
        pd.DataFrame({"text": texts, "vector": list(vectors)}).to_parquet(
            data, row_group_size=20_000
        )
        for name, start in {"no Spark": command.PLAIN, "local[2]": command.LOCAL_SPARK}.items():
            for flags in ([], ["--embedding-column", "vector"]):
                print(name, *flags, command.train(start, data, "--topics", 100, *flags), flush=True)
    if with_bertopic:
        began = time.perf_counter()
        bertopic(texts, vectors, None, 0)
        print(f"BERTopic: {time.perf_counter() - began:.0f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--embedder", default="Xenova/all-MiniLM-L6-v2")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--systems", nargs="+", default=list(SYSTEMS), choices=SYSTEMS)
    parser.add_argument("--speed", type=int, help="time jobs on this many texts instead")
    options = parser.parse_args()
    systems = [name for name in options.systems if "BERTopic" not in name or find_spec("bertopic")]
    if systems != options.systems:
        print("BERTopic is skipped: it is not installed.")
    frames = [read(file, options.embedder) for file in options.files]
    if options.speed:
        speed(frames, options.speed, "BERTopic" in systems)
    else:
        for file, frame in zip(options.files, frames, strict=True):
            print(f"{file.stem}: {len(frame):,} texts, {frame.label.nunique()} labels")
            quality(frame, options.seeds, systems)
