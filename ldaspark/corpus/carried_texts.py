"""The texts that a batch carries, as they are shown to a reader or to an embedder."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.corpus.batches import RowMetadata
from ldaspark.corpus.columns import Columns
from ldaspark.text.rules import TextRules
from ldaspark.text.versions import tokenizer_for


def passages(
    metadata: RowMetadata, rows: NDArray[np.int64], columns: Columns, rules: TextRules, length: int
) -> list[str]:
    """Return the start of these rows' texts, without the quotes and boilerplate that `--strip` removes."""
    without_extras = tokenizer_for(rules).without_extras
    return [
        " ".join(without_extras(text) for text in texts if text).strip()[:length]
        for texts in texts_of(metadata, rows, columns)
    ]


def texts_of(metadata: RowMetadata, rows: NDArray[np.int64], columns: Columns) -> list[list[str]]:
    """Return each of these rows' texts, without those that are missing."""
    names = [name for name in columns.content if name in columns.carried]
    fields = [_as_strings(metadata.kept.field(name).take(rows)) for name in names]
    return [[text for text in texts if text is not None] for texts in zip(*fields, strict=True)]


def _as_strings(column: pa.Array) -> list[str | None]:
    if pa.types.is_list(column.type):
        return [" ".join(map(str, filter(None, tokens or ()))) for tokens in column.to_pylist()]
    return [
        None if data is None else data.decode(errors="replace")
        for data in column.cast(pa.binary()).to_pylist()
    ]
