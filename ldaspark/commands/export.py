"""A model, exported to MALLET."""

from ldaspark.commands.compare import assignments_of
from ldaspark.errors import InputError
from ldaspark.execution.backend import Backend, write_now
from ldaspark.model.trained_model import TrainedModel
from ldaspark.storage.location import Location
from ldaspark.storage.manifest import Manifest
from ldaspark.storage.output import claimed
from ldaspark.storage.part_files import LINES
from ldaspark.tables import mallet

_MAX_TOKENS = 500_000_000  # MALLET holds a corpus in one JVM, and one task writes these files


def export_mallet(backend: Backend, model: TrainedModel, folder: Location, overwrite: bool) -> None:
    if model.word_counts.sum() > _MAX_TOKENS:
        raise InputError(
            f"The model has over {_MAX_TOKENS:,} tokens, the limit of this export. Train on a sample."
        )
    together = assignments_of(backend, model).map(lambda table: (0, table)).shuffle(1)
    shared = backend.broadcast(model)
    with claimed(folder, "mallet", overwrite) as output:
        with output.staging() as staged:
            lines = together.map_partitions(lambda tables: mallet.lines(shared(), tables))
            write_now(backend, lines, staged, dict.fromkeys([mallet.STATE, mallet.CORPUS], LINES))
        output.publish(Manifest(ldaspark="mallet"))
