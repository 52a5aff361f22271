"""The model that the public functions return: a trained model, and the jobs that start from one."""

from dataclasses import fields
from typing import Self

from ldaspark.backends.choice import backend_for, session_for
from ldaspark.execution.backend import Path
from ldaspark.model import folder as files
from ldaspark.model.trained_model import TrainedModel
from ldaspark.storage.output import check_apart, claimed


class TopicModel(TrainedModel):
    """A trained topic model. Arrays over topics are in order of position, as `topic_ids` is."""

    @classmethod
    def of(cls, trained: TrainedModel) -> Self:
        return cls(**{field.name: getattr(trained, field.name) for field in fields(trained)})

    def save(self, path: Path, overwrite: bool = False) -> None:
        """Write the model's folder, with all its tables. `hdfs://` is reached through the active session."""
        source = self.checked_folder()
        with backend_for(session_for({"output": path})) as backend:
            target = backend.locate(path)
            check_apart(target, [source.uri])
            with claimed(target, "model", overwrite) as output:
                with output.staging() as staged:
                    for name in self.manifest["tables"]:
                        files.copy(source / name, staged / name)
                output.publish(self.manifest)
