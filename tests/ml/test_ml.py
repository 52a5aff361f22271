import numpy as np
import planted
import pytest
from pyspark.ml import Pipeline, PipelineModel, clustering
from pyspark.ml.feature import IDF, CountVectorizer, Tokenizer
from pyspark.ml.linalg import Vectors
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder

from ldaspark import InputError
from ldaspark.ml import LDA, LDAEvaluator, LDAModel


@pytest.fixture(scope="module")
def texts(spark):
    return spark.createDataFrame(
        [*enumerate(planted.texts()), (240, "")], "id int, text string"
    ).cache()


def stages():
    return [
        Tokenizer(inputCol="text", outputCol="words"),
        CountVectorizer(inputCol="words", outputCol="counts", minDF=2),
    ]


@pytest.fixture(scope="module")
def counts(texts):
    return Pipeline(stages=stages()).fit(texts).transform(texts).cache()


def script(estimator, texts, path):
    """Written for MLlib."""
    lda = estimator(
        k=4, maxIter=12, seed=-3, featuresCol="counts", checkpointInterval=5
    ).setTopicDistributionCol("mix")
    Pipeline(stages=[*stages(), lda]).fit(texts).write().overwrite().save(path)
    pipeline = PipelineModel.load(path)
    model, scored = pipeline.stages[-1], pipeline.transform(texts)
    matrix, first, last = (
        model.topicsMatrix(),
        *scored.where("id in (0, 240)").orderBy("id").collect(),
    )
    assert first.mix.toArray().sum() == pytest.approx(1)
    assert model.logPerplexity(scored) > 0
    return {
        "schemas": (scored.dtypes, model.describeTopics(3).schema),
        "terms": [(row.topic, len(row.termIndices)) for row in model.describeTopics(3).collect()],
        "matrix": (type(matrix), matrix.numRows, matrix.numCols),
        "types": [
            type(x)
            for x in (first.mix, model.estimatedDocConcentration(), model.logLikelihood(scored))
        ],
        "values": (
            model.vocabSize(),
            model.getK(),
            model.getSeed(),
            model.isDistributed(),
            list(last.mix),
        ),
    }


@pytest.mark.slow
def test_one_script_runs_against_both(texts, tmp_path):
    assert script(LDA, texts, str(tmp_path / "ours")) == script(
        clustering.LDA, texts, str(tmp_path / "theirs")
    )


def test_fixed_priors_saving_and_dense_vectors(spark, counts, tmp_path):
    lda = LDA(
        k=4,
        featuresCol="counts",
        docConcentration=[0.4, 0.2, 0.2, 0.1],
        topicConcentration=0.1,
        engine="threads",
    )
    lda.setOptimizer("em").save(str(tmp_path / "lda"))
    with pytest.warns(UserWarning, match="optimizer: ignored"):
        model = LDA.load(str(tmp_path / "lda")).fit(counts)
    assert list(model.estimatedDocConcentration()) == pytest.approx([0.4, 0.2, 0.2, 0.1])
    model.save(str(tmp_path / "model"))
    loaded = LDAModel.load(str(tmp_path / "model"))
    assert np.array_equal(loaded.topicsMatrix().toArray(), model.copy().topicsMatrix().toArray())
    vector = counts.first().counts
    both = spark.createDataFrame(
        [(vector,), (Vectors.dense(vector.toArray()),), (None,)], ["counts"]
    )
    sparse, dense, null = (row.topicDistribution for row in loaded.transform(both).collect())
    assert sparse == dense
    assert (max(sparse) > 0.6, sum(null)) == (True, 0)
    assert 2.4 < model.logPerplexity(counts) < np.log(25)
    assert (
        model.logLikelihood(counts) * 1.5
        < loaded.trainingLogLikelihood()
        < model.logLikelihood(counts)
    )
    assert loaded.logPrior() == pytest.approx(0.1 * np.log(model.topicsMatrix().toArray()).sum())
    assert model.getCheckpointFiles() == []


def test_cross_validation_chooses_k(counts):
    lda = LDA(featuresCol="counts", heldOutCol="heldOut", maxIter=60, engine="threads")
    grid = ParamGridBuilder().addGrid(lda.k, [2, 4]).build()
    chosen = CrossValidator(
        estimator=lda, estimatorParamMaps=grid, evaluator=LDAEvaluator(), numFolds=2, seed=1
    ).fit(counts)
    assert chosen.bestModel.getK() == 4


def test_weights_and_bad_parameters_are_refused(counts):
    weighted = IDF(inputCol="counts", outputCol="features").fit(counts).transform(counts)
    with pytest.raises(InputError, match="drop IDF"):
        LDA().fit(weighted)
    with pytest.raises(InputError, match="k is 1"):
        LDA(k=1).fit(weighted)
    with pytest.raises(TypeError, match="Did you mean 'maxIter'"):
        LDA(maxIters=3)


def test_a_folder_from_train_is_pointed_elsewhere(spark, trained):
    with pytest.raises(InputError, match=r"ldaspark\.load"):
        LDAModel.load(str(trained))


def test_many_identical_rows_give_one_model_in_any_partitioning(spark):
    rows = [(Vectors.dense([30, 20, 0, 10]),)] * 4000
    rows += [(Vectors.dense([n, 1, 9, 2]),) for n in range(40)]
    frame = spark.createDataFrame(rows, ["features"])
    lda = LDA(k=3, maxIter=4, shards=4, engine="threads")
    one, three = (lda.fit(frame.repartition(count)).topicsMatrix() for count in (1, 3))
    assert np.array_equal(one.toArray(), three.toArray())
