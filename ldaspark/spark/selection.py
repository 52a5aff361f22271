"""Choosing K: several models over one prepared corpus."""

import logging
import os
from contextlib import ExitStack
from itertools import combinations
from statistics import fmean
from typing import Any

import pyarrow as pa
from pyspark.sql import SparkSession

from ldaspark.errors import InputError
from ldaspark.metrics.variation import variation
from ldaspark.model import steering, store
from ldaspark.model.folder import Place
from ldaspark.model.topic_model import TopicModel
from ldaspark.settings import SelectSettings, TrainSettings
from ldaspark.spark.compare import contingency
from ldaspark.spark.corpus import Corpus, prepare
from ldaspark.spark.failures import explained
from ldaspark.spark.hadoop import place
from ldaspark.spark.modelling import Modelling, Wishes
from ldaspark.spark.output import Output, check_apart, claimed
from ldaspark.spark.session import require_classic
from ldaspark.spark.sources import Data

log = logging.getLogger(__name__)

_NEAR_BEST = 1.02
_NPMI_NOISE = 0.01
_TABLE = pa.schema(
    {
        "topics": pa.int32(),
        **dict.fromkeys(["perplexity", "npmi", "variation_of_information"], pa.float64()),
        "recommended": pa.bool_(),
        "model": pa.string(),
    }
)


def select(
    spark: SparkSession, data: Data, output: str | os.PathLike[str], **settings: Any
) -> dict[str, Any]:
    """Train each of `topics=[20, 50, 100]` with each seed; return the table and a recommendation."""
    chosen = SelectSettings.of(settings)
    require_classic(spark)
    with explained(), ExitStack() as stack:
        folder = place(spark, output)
        check_apart(spark, folder, data, chosen.format == "table")
        target = stack.enter_context(claimed(folder, "selection", chosen.overwrite))
        corpus = prepare(spark, data, chosen, stack)
        if not corpus.sizes()["held_out_documents"]:
            raise InputError("No document was held out to measure perplexity on. Raise --holdout.")
        # What is staged survives an interruption, so that finished models are not trained again.
        rows, names = [], set()
        for n_topics in sorted(set(chosen.topics)):
            seeds = range(chosen.seed, chosen.seed + chosen.seeds)
            folders = {seed: target.staged / f"k{n_topics}-seed{seed}" for seed in seeds}
            models = [
                (where, _model(corpus, chosen, n_topics, seed, where))
                for seed, where in folders.items()
            ]
            names |= {f"k{n_topics}-seed{seed}" for seed in seeds}
            rows.append(
                _row(spark, models)
                | {"topics": n_topics, "model": f"k{n_topics}-seed{chosen.seed}"}
            )
        for name in set(target.staged.names()) - names:
            (target.staged / name).delete()
        best = recommend(rows)
        table = pa.Table.from_pylist(
            [row | {"recommended": row["topics"] == best} for row in rows], _TABLE
        )
        (target.staged / "selection").write_table(table)
        result = {"recommended": best, "candidates": table.to_pylist()}
        target.publish({"ldaspark": "selection", "format_version": store.FORMAT_VERSION} | result)
        return result


def recommend(rows: list[dict[str, Any]]) -> int:
    """Of those within 2% of the best perplexity, the smallest K that is about the most coherent."""
    lowest = min(row["perplexity"] for row in rows)
    fitting = [row for row in rows if row["perplexity"] <= lowest * _NEAR_BEST]
    highest = max(row["npmi"] for row in fitting)
    return int(min(row["topics"] for row in fitting if row["npmi"] >= highest - _NPMI_NOISE))


def _model(
    corpus: Corpus, chosen: SelectSettings, n_topics: int, seed: int, folder: Place
) -> TopicModel:
    values = chosen.model_dump(mode="json", exclude={"seeds"}) | {"topics": n_topics, "seed": seed}
    settings, output = TrainSettings.of(values), Output(folder, "model", None)
    output.recover()
    stamp = {"input": corpus.sharded.fingerprint, "settings": values | {"overwrite": None}}
    if (folder / "_selected.json").read_json() == stamp and store.manifest_of(folder):
        return store.load(folder)
    log.info("Training %d topics with seed %d.", n_topics, seed)
    (folder / "_selected.json").delete()
    model = Modelling(
        corpus, Wishes(settings, steering.lay_out([], settings), {}, None), output
    ).run()
    (folder / "_selected.json").write_json(stamp)
    return model


def _row(spark: SparkSession, models: list[tuple[Place, TopicModel]]) -> dict[str, Any]:
    measures = [model.manifest["measures"] for _, model in models]
    if measures[0]["perplexity"] is None:
        raise InputError(
            "No held-out document has two known words to measure perplexity on. Raise --holdout."
        )
    distances = [
        variation(contingency(spark, [here, there], ours, theirs))["variation_of_information"]
        for (here, ours), (there, theirs) in combinations(models, 2)
    ]
    means = {name: fmean(each[name] for each in measures) for name in ("perplexity", "npmi")}
    return means | {"variation_of_information": fmean(distances) if distances else None}
