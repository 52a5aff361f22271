"""A `pyspark.ml` stage on disk: Spark's own metadata, with a model's folder beside it.

The driver writes both, so that under Spark Connect a path means one place for the whole stage.
"""

import json
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

from pyspark.ml.param import Params
from pyspark.ml.util import DefaultParamsReader, MLReader, MLWriter

from ldaspark.backends.spark.spark_backend import spark_backend
from ldaspark.errors import InputError
from ldaspark.model.trained_model import TrainedModel
from ldaspark.parts import store
from ldaspark.storage.location import Location
from ldaspark.storage.manifest import manifest_of
from ldaspark.storage.root_of_runs import resolve

Stage = TypeVar("Stage", bound=Params)


class StageWriter(MLWriter):
    def __init__(self, stage: Params, write_model: Callable[[Location], None]) -> None:
        super().__init__()
        self._stage = stage
        self._write_model = write_model

    def save(self, path: str) -> None:
        with spark_backend(self.sparkSession) as backend:
            folder = backend.locate(path)
            if folder.exists() and not self.shouldOverwrite:
                raise InputError(f"{folder} already exists. Use write().overwrite().save(path).")
            if folder.names() and not (folder / "metadata").exists():
                raise InputError(f"{folder} holds something other than a stage. Choose another.")
            # The old one goes only once the new one is whole, and it may be where that is read from.
            draft = folder.parent / f".{folder.name}.draft"
            draft.delete()
            self._write_model(draft / "model")
            metadata = self._metadata(backend.spark_version)
            (draft / "metadata" / "part-00000").write(json.dumps(metadata).encode() + b"\n")
            folder.delete()
            draft.move_to(folder)

    def _metadata(self, spark_version: str) -> dict[str, object]:
        stage = self._stage
        return {
            "class": f"ldaspark.ml.{type(stage).__name__}",
            "timestamp": round(time.time() * 1000),
            "sparkVersion": spark_version,
            "uid": stage.uid,
            "paramMap": {param.name: value for param, value in stage._paramMap.items()},
            "defaultParamMap": {
                param.name: value for param, value in stage._defaultParamMap.items()
            },
        }


class StageReader(MLReader[Any], Generic[Stage]):
    def __init__(self, make: Callable[[TrainedModel], Stage]) -> None:
        super().__init__()
        self._make = make

    def load(self, path: str) -> Stage:
        with spark_backend(self.sparkSession) as backend:
            folder = backend.locate(path)
            if manifest_of(resolve(folder)):
                raise InputError(
                    f"{folder} was written by `ldaspark train`, and is no saved stage."
                    " Open it with ldaspark.load, and score with ldaspark.infer."
                )
            stage = self._make(store.load(folder / "model"))
            parts = (folder / "metadata").names_starting("part-")
            metadata = json.loads(b"".join((folder / "metadata" / part).read() for part in parts))
        DefaultParamsReader.getAndSetParams(cast(Any, stage._resetUid(metadata["uid"])), metadata)
        return stage
