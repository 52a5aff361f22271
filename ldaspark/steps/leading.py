"""Count the documents that each topic and family leads."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from ldaspark.model.inheritance import RunKind
from ldaspark.model.lineage import Lineage
from ldaspark.model.trained_model import TrainedModel
from ldaspark.parts.part import Predecessor
from ldaspark.tables.moves import moves_between

_COLUMN = "leading_documents"


def with_leading_documents(
    model: TrainedModel,
    counts: NDArray[np.int64],
    predecessor: Predecessor | None,
    lineage: Lineage,
) -> TrainedModel:
    """Store the run's counts, of the topics and then the families. An incremental model's go on."""
    assert model.topic_measures
    if predecessor and model.metadata.learned_from and predecessor.model.families:
        previous = predecessor.model
        assert previous.topic_measures
        before = [
            *previous.topic_measures[_COLUMN].to_pylist(),
            *(family.leading_documents for family in previous.families),
        ]
        moves = moves_between(previous, model, lineage.became)
        earlier = moves.applied(sparse.csr_array([before]))[0].toarray()[0]
        counts = earlier if predecessor.kind == RunKind.REFINE else earlier + counts

    of_topics, of_families = np.split(counts, [model.n_topics])
    return replace(
        model,
        topic_measures=model.topic_measures.append_column(_COLUMN, pa.array(of_topics)),
        families=[
            family._replace(leading_documents=count)
            for family, count in zip(model.families, of_families.tolist(), strict=True)
        ],
    )
