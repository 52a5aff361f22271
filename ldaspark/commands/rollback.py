"""Pointing a root of runs at an earlier run."""

import logging

from ldaspark.commands.to_catalog import publish_names
from ldaspark.errors import InputError
from ldaspark.execution.backend import Backend
from ldaspark.model import store
from ldaspark.model.trained_model import TrainedModel
from ldaspark.storage import root_of_runs
from ldaspark.storage.location import Location
from ldaspark.storage.output import locked

log = logging.getLogger(__name__)


def rollback(backend: Backend, root: Location, to: str | None) -> TrainedModel:
    """Return the model that the root now leads to. No run is deleted."""
    if not root.is_folder() or not root_of_runs.is_root(root):
        raise InputError(f"{root} is no root of runs. Give the --output of `train --run`.")
    with locked(root):
        run = root_of_runs.roll_back(root, to)
        model = store.load(root)
        log.info("%s now leads to the run %s.", root, run)
        if prefix := model.manifest["settings"].get("output_tables"):
            if backend.spark_version:
                publish_names(backend, backend.catalog(prefix), root)
            else:
                log.warning(
                    "%s_names is unchanged. Run this again with --master and --to %s.", prefix, run
                )
        return model
