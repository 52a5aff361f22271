"""One small model, bit for bit. A change of its hash is a change of the chain: say why."""

import hashlib

import ldaspark


def test_the_small_model_is_unchanged(trained):
    found = hashlib.sha256(ldaspark.load(trained).topic_word.tobytes()).hexdigest()
    assert found == "b9c549adcbe9dc92965a6eb00fb2fcaf679c48fb5bbceceef2cf4eccb4db6b08"
