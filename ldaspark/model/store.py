"""The part of a model's folder that loading needs. docs/output.md describes the format."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ldaspark.errors import InputError
from ldaspark.gibbs.estimate import SCORING, Estimate
from ldaspark.gibbs.priors import Priors
from ldaspark.model import folder as files
from ldaspark.model import stored_classifier, stored_space
from ldaspark.model.trained_model import TrainedModel
from ldaspark.storage.checkpoints import counts_of, counts_table
from ldaspark.storage.location import Location
from ldaspark.storage.manifest import Manifest, heading, manifest_of, resolve
from ldaspark.text.rules import VERSION, TextRules

_STORED_WORDS = 50


def load(folder: Location) -> TrainedModel:
    folder = resolve(folder)
    manifest = files.open_model(folder)
    try:
        model = _read(folder, manifest)
    except InputError:
        _check_unchanged(folder, manifest)
        raise
    _check_unchanged(folder, manifest)
    return model


def _check_unchanged(folder: Location, manifest: Manifest) -> None:
    if manifest_of(folder) != manifest:
        raise InputError(f"The model at {folder} was replaced while it was read. Try again.")


def _read(folder: Location, manifest: Manifest) -> TrainedModel:
    def words_of(table: pa.Table) -> tuple[list[str], Any]:
        table = files.in_order_of(table, "word_id")
        if len(table["word"].drop_null().unique()) < len(table):
            raise ValueError("a word is missing or comes twice")
        return table["word"].to_pylist(), table["count"].to_numpy()

    def estimate_of(cells: pa.Table) -> Estimate:
        """Return the stored counts, after checking that they add up to the vocabulary's.

        Every sample holds each token once. Format 1 has no other checksum.
        """
        sums = counts_of(cells, len(words))
        by_word = np.bincount(sums.rows(), sums.values, len(words))
        is_distinct = np.diff(sums.rows() << 16 | sums.topics).all()
        is_valid = is_distinct and sums.topics.max() < len(topics)
        if not is_valid or not np.array_equal(by_word, counts * manifest["samples"]):
            raise ValueError("its counts are not those of vocabulary/")
        estimate = Estimate.of(sums, manifest["samples"], priors)
        if not np.allclose(estimate.shares, topics["share"].to_numpy(), rtol=1e-12, atol=0):
            raise ValueError("its counts do not give the shares in topics/")
        return estimate._replace(scoring=manifest.get("scoring_version", 1))

    words, counts = files.part(folder, manifest, "vocabulary", words_of)
    topics = files.read_topics(folder, manifest)
    priors = files.part(folder, manifest, "priors.json", Priors.from_lists)
    rules = files.part(folder, manifest, "text_rules.json", TextRules.from_json)
    if rules.version > VERSION:
        raise InputError(f"{folder} has text rules of a later release. Upgrade ldaspark.")
    if manifest.get("scoring_version", 1) > SCORING:
        raise InputError(f"{folder} is scored in a way of a later release. Upgrade ldaspark.")
    estimate = files.part(folder, manifest, "word_topic_counts", estimate_of)
    space = None
    if described := manifest.get(stored_space.TABLE):
        space, directions = files.part(
            folder, manifest, stored_space.TABLE, partial(stored_space.from_table, described)
        )
        estimate = estimate._replace(directions=directions)
    if stored_classifier.TABLE in manifest.get("tables", ()):
        classifier = files.part(
            folder, manifest, stored_classifier.TABLE, stored_classifier.from_table
        )
        estimate = estimate._replace(classifier=classifier)
    with files.reading(folder / "topics"):
        rows = topics.to_pylist()
        named, hidden, merged, to_review = [
            frozenset(
                row["topic"] for row in rows if row.get(mark, mark == "named" and _looks_named(row))
            )
            for mark in ("named", "hidden", "merged", "review_name")
        ]
        ids, names, steered_as = (
            [row[key] for row in rows] for key in ("topic", "name", "steered_as")
        )
    return TrainedModel(
        words,
        counts,
        rules,
        estimate,
        ids,
        names,
        steered_as,
        manifest,
        named,
        hidden,
        merged,
        folder,
        space,
        to_review,
        {row["topic"]: row["description"] for row in rows if row.get("description") is not None},
    )


def _looks_named(row: dict[str, Any]) -> bool:
    """Guess whether a person gave a name, which format 1 did not record. Its own were three top words."""
    words = row["name"].split(" ")
    return len(words) != 3 or not set(words) <= set(row["top_words"])


def save(
    model: TrainedModel,
    folder: Location,
    topic_columns: dict[str, Any],
    word_columns: dict[str, Any],
) -> dict[str, Any]:
    """Write all that `load` reads but the manifest. Return entries for that, which is written last."""
    ids = pa.array(model.topic_ids, pa.int32())
    names = pa.array(model.names, pa.string())
    words = pa.array(model.vocabulary, pa.string())
    marks = {
        "named": model.named,
        "hidden": model.hidden,
        "merged": model.merged,
        "review_name": model.to_review,
    }
    topics = {
        "topic": ids,
        "name": names,
        "share": model.shares,
        "top_words": model.top_words(),
        "position": np.arange(model.n_topics, dtype=np.int32),
        "steered_as": pa.array(model.steered_as, pa.string()),
        **topic_columns,
        **{name: [topic in marked for topic in model.topic_ids] for name, marked in marks.items()},
        "description": pa.array(map(model.descriptions.get, model.topic_ids), pa.string()),
    }
    (folder / "topics").write_table(pa.table(topics))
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
    (folder / "word_topic_counts").write_table(counts_table(model.estimate.count_sums))
    (folder / "priors.json").write_json(model.estimate.priors.as_lists())
    (folder / "text_rules.json").write_json(model.rules.as_json())
    if classifier := model.estimate.classifier:
        (folder / stored_classifier.TABLE).write_table(stored_classifier.as_table(classifier))
    described = None
    if model.space and (directions := model.estimate.directions):
        (folder / stored_space.TABLE).write_table(stored_space.as_table(model.space, directions))
        described = stored_space.description(model.space, directions)
    return heading("model") | {
        stored_space.TABLE: described,
        "samples": model.estimate.samples,
        "scoring_version": model.estimate.scoring,
        "checksums": files.checksums(folder),
    }
