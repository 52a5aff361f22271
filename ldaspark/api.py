"""The public functions. Settings are the commands' flags, with underscores: `topics=100`.

`spark` is a SparkSession, or None to run on this machine alone.
"""

import os
from typing import Any

from ldaspark.backends.choice import backend_for, located, needs_hadoop
from ldaspark.errors import InputError
from ldaspark.execution.backend import Backend, Path
from ldaspark.execution.progress import in_a_notebook
from ldaspark.model import pyldavis, store
from ldaspark.model.topic_model import TopicModel
from ldaspark.pipeline import compare as comparing
from ldaspark.pipeline import dry_run as trying
from ldaspark.pipeline import refine as refining
from ldaspark.pipeline import scoring
from ldaspark.pipeline import select as selecting
from ldaspark.pipeline import train as training
from ldaspark.pipeline.reading import is_path
from ldaspark.report.writer import page_writer
from ldaspark.settings import (
    EvaluateSettings,
    InferSettings,
    RefineSettings,
    SelectSettings,
    TrainSettings,
)
from ldaspark.storage.manifest import resolve

Model = TopicModel | str | os.PathLike[str]


def fit(
    data: Any,
    topics: Any = None,
    *,
    report: Path | None = None,
    dry_run: bool = False,
    **settings: Any,
) -> Any:
    """A TopicModel of texts, token lists, a table, a DataFrame or a path.

    Its tables wait in a temporary folder for as long as the model lives; `model.save` keeps them.
    """
    chosen = _settings(settings | {"topics": topics})
    if chosen.run:
        raise InputError("`run` needs an output. Use ldaspark.train.")
    spark = getattr(data, "sparkSession", None) if hasattr(type(data), "mapInArrow") else None
    if not spark and (
        chosen.where
        or chosen.format == "table"
        or chosen.engine == "spark"
        or (is_path(data) and needs_hadoop(data))
    ):
        from ldaspark.backends.spark.session import active

        spark = active()
    return _train(spark, data, None, chosen, report, dry_run)


def train(
    spark: Any,
    data: Any,
    output: Path | None = None,
    *,
    report: Path | None = None,
    dry_run: bool = False,
    **settings: Any,
) -> Any:
    """Write the model folder, and return the TopicModel; or with `dry_run`, a dict about the corpus."""
    chosen = _settings(settings)
    if output is None and not dry_run:
        raise InputError("train needs an output folder. Name one, or use ldaspark.fit.")
    return _train(spark, data, output, chosen, report, dry_run)


def _settings(given: dict[str, Any]) -> TrainSettings:
    if isinstance(previous := given.get("previous"), TopicModel):
        given = given | {"previous": previous.table_location("topics").parent.uri}
    return TrainSettings.of(given)


def _train(
    spark: Any,
    data: Any,
    output: Path | None,
    settings: TrainSettings,
    report: Path | None,
    dry_run: bool,
) -> Any:
    if spark is None and settings.engine == "spark":
        raise InputError("--engine spark needs Spark. Pass a SparkSession in place of None.")
    with in_a_notebook(), backend_for(spark) as backend:
        if dry_run:
            return trying.dry_run(backend, data, settings)
        write_page = page_writer(backend.locate(report)) if report else None
        folder = backend.scratch() if output is None else backend.locate(output)
        return training.train(backend, data, folder, settings, write_page)


def refine(
    spark: Any, data: Any, model: Model, edits: Any, output: Path, **settings: Any
) -> TopicModel:
    """A new model, with topics merged, split, hidden or renamed. `edits` is a TOML file or a dict."""
    chosen = RefineSettings.of(settings)
    with in_a_notebook(), backend_for(spark) as backend:
        wanted = refining.read_edits(backend, edits)
        return refining.refine(
            backend, data, _opened(backend, model), wanted, backend.locate(output), chosen
        )


def infer(spark: Any, data: Any, model: Model, output: Path | None = None, **settings: Any) -> Any:
    """The doc_topics table of new documents: a DataFrame, or with no Spark an Arrow table.

    With an `output`, it is written there, and the analyst's tables beside it.
    """
    chosen = InferSettings.of(settings)
    with backend_for(spark) as backend:
        model = _opened(backend, model)
        if output is not None:
            return backend.stored(
                scoring.infer(backend, data, model, backend.locate(output), chosen)
            )
        if spark is not None and hasattr(type(data), "mapInArrow") and data.isStreaming:
            from ldaspark.backends.spark import streaming

            return streaming.scores(backend, data, model, chosen)
        return scoring.scores(backend, data, model, chosen)


def evaluate(spark: Any, data: Any, model: Model, **settings: Any) -> dict[str, Any]:
    """Perplexity, coherence, exclusivity and diversity, with the documents as held-out text."""
    chosen = EvaluateSettings.of(settings)
    with backend_for(spark) as backend:
        return scoring.evaluate(backend, data, _opened(backend, model), chosen)


def compare(spark: Any, first: Model, second: Model) -> dict[str, Any]:
    """Variation of information over the tokens that two models share, and their topics paired."""
    with backend_for(spark) as backend:
        return comparing.compare(backend, _opened(backend, first), _opened(backend, second))


def select(spark: Any, data: Any, output: Path, **settings: Any) -> dict[str, Any]:
    """Train each of `topics=[20, 50, 100]` with each seed; return the table and a recommendation."""
    chosen = SelectSettings.of(settings)
    with in_a_notebook(), backend_for(spark) as backend:
        return selecting.select(backend, data, backend.locate(output), chosen)


def load(path: Path) -> TopicModel:
    """The model in a folder, or the latest good one in a root of runs.

    A local path needs no Spark, and nor does `s3://`. `hdfs://` is read through the active session.
    """
    with located(path) as folder:
        return store.load(folder)


def pyldavis_arguments(path: Path, max_documents: int = 100_000) -> dict[str, Any]:
    """The keyword arguments of `pyLDAvis.prepare`, with up to this many documents that have topics."""
    with located(path) as folder:
        return pyldavis.arguments(resolve(folder), max_documents)


def _opened(backend: Backend, model: Model) -> TopicModel:
    return model if isinstance(model, TopicModel) else store.load(backend.locate(model))
