"""A trained model measured, and written with all its tables."""

import logging
import platform
import time
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ldaspark.corpus import sharding
from ldaspark.errors import InputChangedError
from ldaspark.execution.backend import Backend
from ldaspark.execution.dataset import Dataset
from ldaspark.execution.layout import Layout
from ldaspark.gibbs.loop import Sampler, State
from ldaspark.gibbs.shard import Shard
from ldaspark.metrics import coherence, flags
from ldaspark.metrics.lineage import Lineage
from ldaspark.metrics.measures import Measuring, PreviousModel, measures_of
from ldaspark.model import store
from ldaspark.model.topic_model import TopicModel
from ldaspark.pipeline.describing import Describing, describe
from ldaspark.pipeline.preparing import Corpus, fingerprint_in
from ldaspark.settings import TrainSettings
from ldaspark.storage.checkpoints import trace_table
from ldaspark.storage.location import Location
from ldaspark.storage.parts import Rows
from ldaspark.tables import assignments, typical
from ldaspark.version import VERSION

log = logging.getLogger(__name__)


class Trained(NamedTuple):
    corpus: Corpus
    sampler: Sampler
    state: State
    shards: Dataset[Shard]
    layout: Layout
    lineage: Lineage


def write_model(
    backend: Backend,
    trained: Trained,
    settings: TrainSettings,
    previous: TopicModel | None,
    folder: Location,
) -> TopicModel:
    """All but the manifest, which the returned model holds."""
    log.info("Measuring the topics and writing the tables.")
    began, corpus, (model, _, _, changes) = time.perf_counter(), trained.corpus, trained.lineage
    _write_assignments(backend, trained, folder)
    rival = PreviousModel.of(model, previous) if previous and settings.holdout else None
    measure = Measuring(model.estimate, coherence.top_words(model), previous=rival).tally
    copied = corpus.census.copied[: None if settings.duplicates == "keep" else 0]
    step = Describing(model, corpus.columns, settings, corpus.date_format, measure, copied)
    tally, candidates = describe(backend, corpus.sharded.batches, step, folder)
    if fingerprint_in(tally) != corpus.sharded.fingerprint:
        raise InputChangedError

    overall, by_topic = measures_of(tally, model)
    alike = flags.likeness(model)
    raised = flags.by_words(model, by_topic["npmi"], alike) | flags.by_documents(
        model, tally, typical.words_by_topic(candidates)
    )
    columns = by_topic | {"flags": pa.array(flags.as_lists(raised), pa.list_(pa.string()))}
    manifest = store.save(
        model, folder, columns, {"doc_count": corpus.lexicon.doc_counts}
    ) | _account(trained, settings)
    (folder / "trace").write_table(trace_table(trained.state))
    if changes:
        (folder / "changes").write_table(changes)
        manifest["changes"] = {
            each["values"]: each["counts"] for each in changes["status"].value_counts().to_pylist()
        }
    manifest |= {
        "measures": overall | {"log_likelihood": trained.state.trace[-1].log_likelihood},
        "suggestions": flags.suggestions(model, tally, alike),
        "timings": {
            "rounds": sum(row.seconds for row in trained.state.trace),
            "write": time.perf_counter() - began,
        },
        "versions": versions(backend),
    }
    return replace(model, manifest=manifest)


def versions(backend: Backend) -> dict[str, str | None]:
    ours = {"ldaspark": VERSION, "python": platform.python_version(), "numpy": np.__version__}
    return ours | {"numba": version("numba")} | backend.versions()


def _account(trained: Trained, settings: TrainSettings) -> dict[str, Any]:
    corpus, plan, gamma = (
        trained.corpus,
        trained.sampler.schedule,
        trained.sampler.prior_shape.alpha,
    )
    resolved = {
        "iterations": plan.iterations,
        "samples": plan.samples,
        "start_temperature": plan.start,
        "end_temperature": plan.end,
        "shards": len(corpus.sharded.plan.tokens_per_shard),
        "min_doc_count": corpus.lexicon.pruning["min_doc_count"],
    }
    return {
        "settings": settings.model_dump(mode="json") | resolved,
        "input": corpus.census.report,
        "statuses": corpus.statuses,
        "corpus": corpus.sizes(),
        "sweeps": trained.state.sweeps,
        "next_topic_id": trained.lineage.next_id,
        "proportions": gamma[np.argsort(trained.lineage.positions)].tolist()
        if np.ptp(gamma)
        else None,
    }


def _write_assignments(backend: Backend, trained: Trained, folder: Location) -> None:
    sharded, tasks = trained.corpus.sharded, trained.layout.tasks
    ids = np.array(trained.lineage.model.topic_ids, np.int32)[trained.lineage.positions]
    keyed = trained.shards.map(lambda shard: (int(tasks[shard.number]), shard))
    together = keyed.union(
        sharding.members(sharded.batches, sharded.plan, tasks, named=True)
    ).shuffle(trained.layout.partitions)
    sampled, nodes = (
        together.map_partitions(partial(assignments.tables, ids)),
        trained.layout.partitions,
    )
    tables = sampled.map(assignments.whole)
    if sharded.n_cut:
        pieces = sampled.map_partitions(partial(assignments.pieces, nodes)).shuffle(nodes)
        tables = tables.union(pieces.map_partitions(assignments.rejoined))
    rows = tables.map(partial(Rows, assignments.NAME))
    backend.write(
        rows, folder, {assignments.NAME: assignments.schema(trained.corpus.columns.id_type)}
    )
