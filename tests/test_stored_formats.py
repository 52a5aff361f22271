"""What each released format version stored still opens. The fixtures are never rewritten."""

import json
import logging
import shutil
from pathlib import Path

import numpy as np
import pytest

import ldaspark
from ldaspark.ml import LDAModel

VERSIONS = sorted((Path(__file__).parent / "fixtures").glob("format-*"))
pytestmark = pytest.mark.parametrize("stored", VERSIONS, ids=lambda path: path.name)


def test_the_model_opens_whole(stored):
    model, expected = (
        ldaspark.load(stored / "model"),
        json.loads((stored / "expected.json").read_text()),
    )
    assert (model.vocabulary, model.names) == (expected["vocabulary"], expected["names"])
    assert model.topic_word == pytest.approx(np.array(expected["topic_word"]), rel=1e-9)
    assert model.infer(expected["texts"]) == pytest.approx(np.array(expected["mixtures"]), rel=1e-5)


def test_a_later_format_is_refused(stored, tmp_path):
    manifest = shutil.copytree(stored / "model", tmp_path / "model") / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(ldaspark.InputError, match="Upgrade"):
        ldaspark.load(manifest.parent)


def test_the_checkpoint_resumes(spark, stored, tmp_path, caplog):
    caplog.set_level(logging.INFO, "ldaspark")
    output = shutil.copytree(stored / "interrupted", tmp_path / "model")
    settings = json.loads((stored / "expected.json").read_text())["settings"]
    model = ldaspark.train(spark, stored / "corpus.parquet", output, **settings)
    assert "Resuming after sweep 26" in caplog.text
    assert model.topic_word == pytest.approx(ldaspark.load(stored / "model").topic_word, abs=0.01)


def test_the_pipeline_stage_opens(spark, stored):
    model = LDAModel.load(str(stored / "ml"))
    assert (model.getK(), model.vocabSize(), model.describeTopics().count()) == (2, 3, 2)
