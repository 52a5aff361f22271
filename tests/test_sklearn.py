import pickle

import numpy as np
import planted
import pytest
import sklearn
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import estimator_checks_generator

from ldaspark.sklearn import LDA

TEXTS, LABELS = planted.texts(), [0, 1, 2, 3] * 60


def applies(check):
    """LDA makes no claim to the array API, and in 1.6.0 one check itself fails on whole numbers."""
    is_broken = sklearn.__version__ == "1.6.0" and "positive_only_tag" in str(check)
    return "array_api" not in str(check) and not is_broken


CHECKS = [pair for pair in estimator_checks_generator(LDA(3, max_iter=4)) if applies(pair[1])]


@pytest.mark.parametrize(
    ("estimator", "check"), CHECKS, ids=[check.func.__name__ for _, check in CHECKS]
)
def test_the_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("steps", [[], [CountVectorizer()]], ids=["texts", "counts"])
def test_a_pipeline_that_is_searched_cloned_and_pickled(steps):
    pipeline = make_pipeline(*steps, LDA(max_iter=30), LogisticRegression())
    search = GridSearchCV(pipeline, {"lda__n_components": [2, 4]}, cv=2).fit(TEXTS, LABELS)
    assert (search.best_params_["lda__n_components"], search.best_score_) == (4, 1)
    best = search.best_estimator_[:-1]
    theta = best.transform([*TEXTS, "zebra"])
    assert theta.sum(axis=1) == pytest.approx(1)
    for other in (pickle.loads(pickle.dumps(best)), clone(best).fit(TEXTS)):
        assert np.array_equal(other.transform(TEXTS), theta[:-1])


def test_its_own_score_chooses_k_and_its_attributes_are_scikit_learns():
    counts = CountVectorizer().fit_transform(TEXTS)
    lda = (
        GridSearchCV(LDA(doc_topic_prior=0.1, max_iter=30), {"n_components": [2, 4]}, cv=2)
        .fit(counts)
        .best_estimator_
    )
    assert (lda.components_.shape, lda.n_iter_, lda.doc_topic_prior_) == (
        (4, 48),
        30,
        pytest.approx(0.1),
    )
    assert lda.components_.sum() == pytest.approx(counts.sum() + 4 * 48 * lda.topic_word_prior_)
    assert 12 < lda.perplexity(counts) < 25
    with pytest.raises(ValueError, match="drop IDF"):
        lda.transform(TfidfVectorizer().fit_transform(TEXTS))
    with pytest.raises(ValueError, match="fitted on a matrix"):
        lda.transform(TEXTS)
    with pytest.raises(ValueError, match="n_components is 0"):
        LDA(0).fit(counts)
