"""What each released format version stored still opens. The fixtures are never rewritten."""

import json
import logging
import random
import shutil
from pathlib import Path

import numpy as np
import pytest

import ldaspark

VERSIONS = sorted((Path(__file__).parents[1] / "fixtures").glob("format-*"))
pytestmark = pytest.mark.parametrize("stored", VERSIONS, ids=lambda path: path.name)


def test_the_model_opens_whole(stored):
    model, expected = (
        ldaspark.load(stored / "model"),
        json.loads((stored / "expected.json").read_text()),
    )
    assert (model.vocabulary, model.names) == (expected["vocabulary"], expected["names"])
    assert model.topic_word == pytest.approx(np.array(expected["topic_word"]), rel=1e-9)
    assert model.infer(expected["texts"], expected.get("embeddings")) == pytest.approx(
        np.array(expected["mixtures"]), rel=1e-5
    )


def test_a_later_format_is_refused(stored, tmp_path):
    manifest = shutil.copytree(stored / "model", tmp_path / "model") / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(ldaspark.InputError, match="Upgrade"):
        ldaspark.load(manifest.parent)


def test_an_earlier_releases_unfinished_run_starts_afresh(stored, tmp_path, caplog):
    if not (stored / "interrupted").exists():
        pytest.skip("This release keeps no checkpoint among its fixtures.")
    caplog.set_level(logging.INFO, "ldaspark")
    output = shutil.copytree(stored / "interrupted", tmp_path / "model")
    settings = json.loads((stored / "expected.json").read_text())["settings"]
    model = ldaspark.train(None, stored / "corpus.parquet", output, **settings)
    assert "Starting afresh: the checkpoint is from another release" in caplog.text
    assert np.array_equal(
        model.topic_word, ldaspark.fit(stored / "corpus.parquet", **settings).topic_word
    )


def test_the_pipeline_stage_opens(spark, stored):
    model = ldaspark.ml.LDAModel.load(str(stored / "ml"))
    assert (model.getK(), model.vocabSize(), model.describeTopics().count()) == (2, 3, 2)


def flipped(data, chance):
    at = chance.randrange(len(data))
    return data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :]


@pytest.mark.parametrize("name", ["word_topic_counts", "vocabulary"])
def test_a_flipped_bit_is_named(stored, tmp_path, name):
    """Format 1 has no checksums: there, damage to the counts is caught or is harmless."""
    folder, chance = shutil.copytree(stored / "model", tmp_path / "model"), random.Random(0)
    file = next((folder / name).glob("*.parquet"))
    sound, data, messages = ldaspark.load(folder), file.read_bytes(), []
    for _ in range(50):
        file.write_bytes(flipped(data, chance))
        try:
            assert np.array_equal(ldaspark.load(folder).topic_word, sound.topic_word)
        except ldaspark.InputError as error:
            messages.append(str(error))
    assert all(name in message for message in messages)
    assert len(messages) >= (50 if "checksums" in sound.manifest else 10)


@pytest.mark.parametrize(
    "name", ["word_topic_counts", "vocabulary", "topics", "priors.json", "text_rules.json"]
)
def test_a_doubled_or_missing_file_is_named(stored, tmp_path, name):
    folder = shutil.copytree(stored / "model", tmp_path / "model")
    if name.endswith(".json"):
        (folder / name).unlink()
    else:
        shutil.copy(folder / name / "part-00000.parquet", folder / name / "part-00001.parquet")
    with pytest.raises(ldaspark.InputError, match=f"damaged: .*{name}"):
        ldaspark.load(folder)


def test_the_next_night_keeps_the_ids_and_it_can_be_named_and_refined(stored, tmp_path, command):
    folder, old = (
        shutil.copytree(stored / "model", tmp_path / "old"),
        ldaspark.load(stored / "model"),
    )
    settings = json.loads((stored / "expected.json").read_text())["settings"] | {"iterations": 40}
    new = ldaspark.fit(stored / "corpus.parquet", previous=folder, **settings)
    assert new.topic_ids == old.topic_ids
    (tmp_path / "names.csv").write_text("topic,name\n1,Mine\n")
    assert command("name", "--model", folder, "--names", tmp_path / "names.csv").returncode == 0
    refined = ldaspark.refine(
        None, stored / "corpus.parquet", folder, {"merge": [[1, 2]]}, tmp_path / "new"
    )
    assert (refined.topic_ids, refined.names[1], refined.rules) == ([0, 1, 3], "Mine", old.rules)
