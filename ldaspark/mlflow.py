"""Logging a model to MLflow, with no id and no text of its documents."""

import tempfile
from importlib.metadata import requires
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from ldaspark.api import load
from ldaspark.commands.attach import ATTACHED
from ldaspark.errors import InputError
from ldaspark.inputs.memory import Data
from ldaspark.topic_model import TopicModel

if TYPE_CHECKING:
    from mlflow.models.model import ModelInfo


def log_model(model: TopicModel, name: str, **options: object) -> "ModelInfo":
    """Log a pyfunc that gives what `attach` adds, with the model's settings and measures.

    The `options` go to `mlflow.pyfunc.log_model`, whose result is returned.
    """
    try:
        import mlflow.pyfunc
    except ModuleNotFoundError:
        raise InputError("This needs MLflow. Install ldaspark with its `mlflow` extra.") from None
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "model")
        model.save(folder, documents=False)
        manifest = load(folder).metadata
        settings = {
            key: value for key, value in manifest.settings.as_json().items() if value is not None
        }
        defaults = {
            "code_paths": [str(Path(__file__).parent)],
            "pip_requirements": _requirements(model),
        }
        logged = mlflow.pyfunc.log_model(
            name=name,
            loader_module=__name__,
            data_path=str(folder),
            params=settings,
            **(defaults | options),
        )
    measures = {
        key: value
        for key, value in manifest.measures.as_json().items()
        if isinstance(value, int | float)
    }
    mlflow.log_params(settings, run_id=logged.run_id)
    mlflow.log_metrics(measures, run_id=logged.run_id, model_id=logged.model_id)
    return logged


def _requirements(model: TopicModel) -> list[str]:
    """Return the libraries that scoring needs. ldaspark's own code is logged beside the model."""
    wanted = (line.partition(";") for line in requires("ldaspark") or ())
    has_embedder = bool(model.space and model.space.embedder)
    return [
        name if "extra" in marker else name + separator + marker
        for name, separator, marker in wanted
        if not name.startswith("pyspark")
        and ("extra" not in marker or (has_embedder and "embed" in marker))
    ]


class _Pyfunc:
    def __init__(self, model: TopicModel) -> None:
        self._model = model

    def predict(self, rows: Data, params: dict[str, object] | None = None) -> pd.DataFrame:
        """Score a list of texts, a table of one column, or one with the columns that training read."""
        frame = pd.DataFrame(rows).rename(columns=str)
        lone = "tokens_column" if self._model.rules.as_given else "text_column"
        settings = {lone: frame.columns[0]} if len(frame.columns) == 1 else {}
        return self._model.attach(frame, **settings)[ATTACHED.names]


def _load_pyfunc(path: str) -> _Pyfunc:
    """Open a logged model. MLflow calls this by its name."""
    return _Pyfunc(load(path))
