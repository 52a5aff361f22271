"""One model from a prepared corpus: sampled, measured, and written to an output."""

import hashlib
import json
import logging
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, NamedTuple

from pyspark import RDD
from pyspark.sql import DataFrame

from ldaspark.errors import GateError
from ldaspark.formats.records import find_column
from ldaspark.gibbs import schedule
from ldaspark.gibbs.loop import Sampler, State
from ldaspark.gibbs.priors import unit_priors
from ldaspark.gibbs.shard import Shard
from ldaspark.metrics.lineage import Lineage, identify
from ldaspark.model import steering, store, warm_start
from ldaspark.model.topic_model import TopicModel
from ldaspark.settings import SamplerSettings, SteeringSettings, TextSettings, TrainSettings, flag
from ldaspark.spark import analyst_tables, doc_topics, gate, measures, resources
from ldaspark.spark.batches import column
from ldaspark.spark.checkpoints import Checkpoints, trace_table
from ldaspark.spark.corpus import Corpus
from ldaspark.spark.fitting import Fit
from ldaspark.spark.hadoop import read_parquet
from ldaspark.spark.output import REFUSED, Output
from ldaspark.spark.versions import versions
from ldaspark.text.vocabulary import Encoder

log = logging.getLogger(__name__)

# Files are compared by their contents, and the engine does not affect the model.
_FREE_TO_CHANGE = {"engine", "stop_words", "topics_file"}


class Wishes(NamedTuple):
    """The settings, with what the files that they name hold."""

    settings: TrainSettings
    topics: Sequence[steering.TopicEntry]
    names: Mapping[int, str]
    previous: TopicModel | None


class Modelling:
    def __init__(self, corpus: Corpus, wishes: Wishes, output: Output) -> None:
        self._corpus, self._wishes, self._output = corpus, wishes, output
        self._spark = corpus.sharded.documents.sparkSession
        settings, previous, (words, counts, _, _) = wishes.settings, wishes.previous, corpus.lexicon
        steers, self._steered_as = steering.steer(wishes.topics, corpus.rules, words)
        unit, earlier = unit_priors(steers, len(words)), None
        if previous:
            todays_ids = Encoder(corpus.rules, words).ids(previous.vocabulary)
            earlier = warm_start.refit(previous, todays_ids, counts, unit, self._steered_as)
        plan = schedule.plan(settings, schedule.WARM if previous else schedule.COLD)
        self._sampler = Sampler(settings, plan, unit, len(words), corpus.sharded.n_tokens, earlier)
        self._checkpoints = Checkpoints(
            self._spark, output.checkpoints, self._identity(), settings.checkpoint_interval
        )

    def run(self) -> TopicModel:
        settings, corpus = self._wishes.settings, self._corpus
        self._checkpoints.check_identity(discard=settings.overwrite)
        layout = resources.lay_out(
            self._spark, corpus.lexicon.counts, settings.topics, corpus.sharded.n_shards
        )
        resources.check(self._spark, layout, settings.engine == "threads")
        fit = Fit(corpus.sharded, self._sampler, layout, self._checkpoints)
        model = fit.run(self._write)
        model.manifest["timings"]["prepare"] = corpus.seconds + fit.start_seconds
        previous = self._wishes.previous
        reasons = gate.objections(settings, model.manifest, previous.manifest if previous else None)
        manifest = self._output.publish(
            model.manifest | {"refused": reasons}, refused=bool(reasons)
        )
        if reasons:
            raise GateError(
                f"The quality gate refused the model: {'; '.join(reasons)}. It is kept in"
                f" {self._output.folder / REFUSED}, and what was published is untouched.",
                manifest,
            )
        return replace(model, manifest=manifest)

    def _identity(self) -> dict[str, Any]:
        settings, previous = self._wishes.settings, self._wishes.previous
        groups = SamplerSettings, TextSettings, SteeringSettings
        names = {name for group in groups for name in group.model_fields} - _FREE_TO_CHANGE | {
            "holdout"
        }
        values = settings.model_dump(mode="json", include=names)
        return {flag(name): value for name, value in values.items()} | {
            "stop words or phrases": _digest(self._corpus.rules.as_json()),
            "input": self._corpus.sharded.fingerprint,
            "vocabulary": _digest(self._corpus.lexicon.words),
            "topics file": _digest([entry.model_dump() for entry in self._wishes.topics]),
            "previous model": previous and previous.manifest.get("finished"),
        }

    def _write(self, state: State, shards: "RDD[Shard]") -> TopicModel:
        began, corpus, (settings, _, names, previous) = (
            time.perf_counter(),
            self._corpus,
            self._wishes,
        )
        log.info("Measuring the topics and writing the tables.")
        lexicon, positions = corpus.lexicon, list(range(settings.topics))
        estimate = self._sampler.estimate(state)
        draft = TopicModel(
            lexicon.words, lexicon.counts, corpus.rules, estimate, positions, [], self._steered_as
        )
        lineage = identify(draft, previous, names)
        model, documents = lineage.model, corpus.sharded.documents
        measured = measures.measure(documents, model)
        if previous and settings.holdout:
            measured.overall["perplexity_ratio"] = measures.perplexity_ratio(
                documents, model, previous
            )
        with self._output.staging() as folder:
            self._write_documents(state, shards, lineage)
            store.save(model, folder, measured.by_topic, {"doc_count": lexicon.doc_counts})
            (folder / "trace").write_table(trace_table(state))
            if lineage.changes:
                (folder / "changes").write_table(lineage.changes)
        plan = self._sampler.schedule
        resolved = {
            "iterations": plan.iterations,
            "samples": plan.samples,
            "start_temperature": plan.start,
            "end_temperature": plan.end,
            "shards": corpus.sharded.n_shards,
            "min_doc_count": lexicon.pruning["min_doc_count"],
        }
        manifest = store.model_manifest(model) | {
            "settings": settings.model_dump(mode="json") | resolved,
            "input": corpus.rows.report,
            "statuses": corpus.sharded.statuses,
            "corpus": corpus.sizes(),
            "sweeps": state.sweeps,
            "next_topic_id": lineage.next_id,
            "measures": measured.overall | {"log_likelihood": state.trace[-1].log_likelihood},
            "timings": {
                "rounds": sum(row.seconds for row in state.trace),
                "checkpoints": self._checkpoints.seconds,
                "write": time.perf_counter() - began,
            },
            "versions": versions(self._spark),
        }
        if lineage.changes:
            counted = lineage.changes["status"].value_counts().to_pylist()
            manifest["changes"] = {each["values"]: each["counts"] for each in counted}
        return replace(model, manifest=manifest)

    def _write_documents(self, state: State, shards: "RDD[Shard]", lineage: Lineage) -> None:
        rows, sharded, settings = self._corpus.rows, self._corpus.sharded, self._wishes.settings
        model, folder = lineage.model, self._output.staged

        def write(name: str, frame: DataFrame) -> None:
            frame.write.parquet((folder / name).uri)

        with ExitStack() as stack:
            training = doc_topics.sampled(
                sharded, shards, self._sampler.theta_task(state), lineage.positions, stack
            )
            every_row = training.unionByName(
                sharded.documents.where("shard is null"), allowMissingColumns=True
            )
            write("doc_topics", doc_topics.table(every_row, model, rows.kept))
            write("assignments", doc_topics.assignments(training, model))
        table = read_parquet(self._spark, folder / "doc_topics")
        texts = [doc_topics.kept_name(name) for name in rows.text_columns if name in rows.kept]
        write("doc_topic_weights", analyst_tables.weights(table, model))
        write("typical_documents", analyst_tables.typical(table, texts))
        for name, key, given in [
            ("topics_over_time", "period", settings.date_column),
            ("topics_by_group", "group", settings.group_column),
        ]:
            if given:
                values = column(doc_topics.kept_name(find_column(given, rows.kept, "")))
                values = (
                    analyst_tables.period_of(values, settings.period) if key == "period" else values
                )
                write(name, analyst_tables.shares(table, model, values, key))


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
