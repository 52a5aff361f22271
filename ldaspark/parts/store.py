"""Loading, writing and hashing the parts that a model holds in memory. docs/output.md has the format."""

import json
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from xxhash import xxh3_64

from ldaspark.errors import InputError
from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.kernels.counts import room_for
from ldaspark.gibbs.priors import Steer, shape_of_priors
from ldaspark.model import folder as files
from ldaspark.model.folder import ModelFolder
from ldaspark.model.trained_model import TrainedModel
from ldaspark.parts.evidence_models import embedding_record
from ldaspark.parts.inventory import MODEL_PARTS
from ldaspark.parts.part import ModelPart
from ldaspark.storage.location import Location
from ldaspark.storage.manifest import FORMAT_VERSION, ModelManifest, manifest_of
from ldaspark.storage.root_of_runs import resolve
from ldaspark.text.rules import TextRules


def load(folder: Location) -> TrainedModel:
    """Load the model in a folder, or the one that a root of runs points at."""
    stored = files.open_model(resolve(folder))
    try:
        model = _read(stored)
    except InputError:
        if stored.staged or manifest_of(stored.folder) != stored.manifest:
            raise files.being_changed(stored.folder) from None
        raise
    # The checksums show that files belong together, but format 1 has none.
    if not stored.manifest.checksums and manifest_of(stored.folder) != stored.manifest:
        raise files.being_changed(stored.folder)
    return model


def _read(stored: ModelFolder) -> TrainedModel:
    no_counts = Estimate(room_for(0, 0), 1, shape_of_priors([Steer()], 1), np.ones(1))
    model = TrainedModel(
        [],
        np.empty(0, np.int64),
        TextRules(),
        no_counts,
        [],
        [],
        [],
        stored.manifest,
        folder=stored.folder,
    )
    for part in MODEL_PARTS:
        if part.read:
            with files.reading(stored.folder / part.name):
                model = part.read(stored, model)
    return replace(model, model_id=stored.manifest.model_id or model_id_of(model))


def write(model: TrainedModel, folder: Location) -> ModelManifest:
    """Write a whole model in today's format, and return its manifest, which is to be written last."""
    manifest = model.metadata.updated(
        format_version=FORMAT_VERSION,
        embedding=embedding_record(model),
        samples=model.estimate.samples,
        scoring_version=model.estimate.scoring,
        checksums={},
    )
    return write_parts(replace(model, metadata=manifest), folder, MODEL_PARTS)


def write_parts(model: TrainedModel, folder: Location, parts: Iterable[ModelPart]) -> ModelManifest:
    """Write some parts, and return the model's manifest with their new checksums."""
    checksums = dict(model.metadata.checksums)
    for part in parts:
        content = part.content(model)
        if content is None:
            continue
        if isinstance(content, dict):
            (folder / part.name).write_json(content)
        else:
            (folder / part.name).write_table(content)
        if part.read:
            checksums = {
                path: checksums[path] for path in checksums if path.partition("/")[0] != part.name
            }
            checksums |= files.checksums(folder, part.name)
    return model.metadata.updated(checksums=dict(sorted(checksums.items())))


def digest(model: TrainedModel) -> str:
    """Return a hash of all that a model's scores depend on. Naming a topic does not change it."""
    values = [value for part in MODEL_PARTS if part.scored for value in part.scored(model)]
    found = xxh3_64(
        json.dumps([each for each in values if not isinstance(each, np.ndarray)]).encode()
    )
    for array in values:
        if isinstance(array, np.ndarray):
            found.update(array.tobytes())
    return found.hexdigest()


def model_id_of(model: TrainedModel) -> str:
    """Return the id that a model's scores carry: when it was finished, and the start of its digest."""
    return f"{model.metadata.finished[:19]}/{digest(model)[:8]}"
