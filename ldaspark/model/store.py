"""The model folder: the part that loading needs. docs/output.md describes the format."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from ldaspark.errors import InputError
from ldaspark.gibbs.counts import Counts, from_cells
from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.priors import Priors
from ldaspark.model.folder import Place
from ldaspark.model.topic_model import TopicModel
from ldaspark.text.rules import TextRules

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
LATEST = "latest.json"
_STORED_WORDS = 50


def manifest_of(folder: Place) -> dict[str, Any] | None:
    """The manifest, if the folder is a finished output of ldaspark."""
    manifest = (folder / MANIFEST).read_json()
    return manifest if isinstance(manifest, dict) and "ldaspark" in manifest else None


def resolve(folder: Place) -> Place:
    """The folder itself or, for a root of runs, its latest good run."""
    latest = (folder / LATEST).read_json()
    return folder / latest["run"] if latest else folder


def open_model(folder: Place) -> dict[str, Any]:
    """The manifest of a folder that must hold a complete model."""
    manifest = manifest_of(folder)
    if not folder.exists():
        raise InputError(f"There is no model at {folder}. Check the path.")
    if not manifest:
        raise InputError(
            f"{folder} is not a complete model: it has no {MANIFEST} by ldaspark."
            " If its training was interrupted, run that command again."
        )
    if manifest["ldaspark"] != "model":
        raise InputError(f"{folder} holds {manifest['ldaspark']}, not a model. Check the path.")
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{folder} has format version {manifest['format_version']}, and this release reads up"
            f" to {FORMAT_VERSION}. Upgrade ldaspark."
        )
    return manifest


@contextmanager
def reading(folder: Place) -> Iterator[None]:
    try:
        yield
    except (OSError, TypeError, pa.ArrowException) as error:
        raise InputError(
            f"The model at {folder} is damaged ({error}). Restore or retrain it."
        ) from None


def load(folder: Place) -> TopicModel:
    folder = resolve(folder)
    manifest = open_model(folder)
    with reading(folder):
        words = (folder / "vocabulary").read_table().sort_by("word_id")
        topics = (folder / "topics").read_table().sort_by("position")
        sums = read_counts(folder / "word_topic_counts", len(words))
        priors = Priors.from_lists((folder / "priors.json").read_json())
        rules = TextRules.from_json((folder / "text_rules.json").read_json())
    if manifest_of(folder) != manifest:
        raise InputError(f"The model at {folder} was replaced while it was read. Try again.")
    return TopicModel(
        words["word"].to_pylist(),
        words["count"].to_numpy(),
        rules,
        Estimate.of(sums, manifest["samples"], priors),
        topics["topic"].to_pylist(),
        topics["name"].to_pylist(),
        topics["steered_as"].to_pylist(),
        manifest,
    )


def save(
    model: TopicModel, folder: Place, topic_columns: dict[str, Any], word_columns: dict[str, Any]
) -> None:
    """All that `load` reads but the manifest, which is the caller's to write last."""
    ids, names = pa.array(model.topic_ids, pa.int32()), pa.array(model.names, pa.string())
    words = pa.array(model.vocabulary, pa.string())
    topics = {
        "topic": ids,
        "name": names,
        "share": model.shares,
        "top_words": model.top_words(),
        "position": np.arange(model.n_topics, dtype=np.int32),
        "steered_as": pa.array(model.steered_as, pa.string()),
    }
    (folder / "topics").write_table(pa.table(topics | topic_columns))
    best, probabilities = (part[:, :_STORED_WORDS] for part in model.ranking)
    positions, ranks = np.indices(best.shape, np.int32).reshape(2, -1)
    topic_words = {
        "topic": ids.take(positions),
        "word": words.take(best.ravel()),
        "probability": probabilities.ravel(),
        "rank": ranks + 1,
        "name": names.take(positions),
    }
    (folder / "topic_words").write_table(pa.table(topic_words))
    vocabulary = {"word_id": np.arange(len(words), dtype=np.int32), "word": words}
    (folder / "vocabulary").write_table(
        pa.table(vocabulary | {"count": model.word_counts} | word_columns)
    )
    write_counts(folder / "word_topic_counts", model.estimate.count_sums)
    (folder / "priors.json").write_json(model.estimate.priors.as_lists())
    (folder / "text_rules.json").write_json(model.rules.as_json())


def model_manifest(model: TopicModel) -> dict[str, Any]:
    """The entries that `load` needs."""
    return {
        "ldaspark": "model",
        "format_version": FORMAT_VERSION,
        "samples": model.estimate.samples,
    }


def write_counts(folder: Place, counts: Counts) -> None:
    columns = [counts.rows().astype(np.int32), counts.topics.astype(np.int32), counts.values]
    folder.write_table(pa.table(columns, ["word_id", "position", "count"]))


def read_counts(folder: Place, n_words: int) -> Counts:
    cells = folder.read_table()
    words, topics, values = (cells[name].to_numpy() for name in ("word_id", "position", "count"))
    return from_cells(words, topics, values, n_words)
