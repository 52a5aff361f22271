"""What a model that was trained with sentence vectors asks of new texts, and how it is stored."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ldaspark.errors import InputError
from ldaspark.gibbs.directions import Directions
from ldaspark.gibbs.evidence import Evidence
from ldaspark.gibbs.space import Space
from ldaspark.text.embedder import Embedder, fetch

TABLE = "embedding"
_MATRICES = "mean", "axes", "landmarks", "destinations"


def embedder_for(
    space: Space | None,
    named: str | None,
    are_given: bool,
    shipped: Callable[[str], Path | None] = lambda _: None,
) -> Embedder | None:
    """Return the embedder that scoring needs, or None if the vectors `are_given` or are not used."""
    if not space:
        if named or are_given:
            raise InputError(
                "The model was trained without vectors, so it cannot use them. Drop --embedder,"
                " --embedding-column or `embeddings`, or train again with them."
            )
        return None
    if are_given:
        return None
    if not (name := named or space.embedder):
        raise InputError(
            f"The model was trained with vectors of width {space.width}, and none are given. Add"
            " --embedding-column, or in Python `embeddings=`."
        )
    revision = space.embedder_revision if name == space.embedder else None
    embedder = fetch(name, shipped(name), space.embedder_digest, revision)
    if space.embedder and embedder.digest != space.embedder_digest:
        raise InputError(
            f"The files of the embedder {name} are not those of {space.embedder} that the model was"
            " trained with. Give --embedder a folder that has those, or train again."
        )
    return embedder


def placed(space: Space, evidence: Evidence) -> Evidence:
    """Return the evidence with its vectors in the short form that the model knows."""
    if (width := evidence.vectors.shape[1]) not in (0, space.width):
        raise InputError(
            f"The vectors have a width of {width}, but the model's had {space.width}."
            " Compute them with the embedder that training used."
        )
    return evidence._replace(vectors=space.place(evidence.vectors))


def evidence_of(space: Space | None, vectors: NDArray[np.float16] | None) -> Evidence | None:
    """Return what some texts' unit vectors are to a model, which may have no use for them."""
    if not space or vectors is None:
        return None
    return placed(space, Evidence.none(len(vectors))._replace(vectors=vectors))


def as_table(space: Space, directions: Directions) -> pa.Table:
    """Return one row for each row of the space's matrices, and one for each direction."""
    matrices = {name: getattr(space, name) for name in _MATRICES} | {
        "directions": directions.vectors
    }
    positions = [None] * sum(len(getattr(space, name)) for name in _MATRICES)
    return pa.table(
        {
            "part": [name for name, rows in matrices.items() for _ in rows],
            "position": pa.array([*positions, *directions.topics.tolist()], pa.int32()),
            "values": pa.array([row for rows in matrices.values() for row in rows]),
        }
    )


def description(space: Space, directions: Directions) -> dict[str, Any]:
    """Return the manifest's entry."""
    return {
        "width": space.width,
        "embedder": space.embedder,
        "embedder_digest": space.embedder_digest,
        "embedder_revision": space.embedder_revision,
        "temperature": directions.temperature,
        "outweigh_words": directions.outweigh_words,
    }


def from_table(described: dict[str, Any], table: pa.Table) -> tuple[Space, Directions]:
    def matrix(name: str) -> NDArray[np.float32]:
        rows = table["values"].filter(pc.equal(table["part"], name)).to_numpy()
        return np.stack(rows) if len(rows) else np.empty((0, 0), np.float32)

    embedder = map(described.get, ["embedder", "embedder_digest", "embedder_revision"])
    space = Space._make([*map(matrix, _MATRICES), *embedder])
    topics = table["position"].drop_null().to_numpy()
    outweigh_words = described.get("outweigh_words", False)
    return space, Directions(matrix("directions"), topics, described["temperature"], outweigh_words)
