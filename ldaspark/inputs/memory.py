"""What a Python program holds, as a table."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from ldaspark.errors import InputError
from ldaspark.inputs.columnar import plain_type

_KINDS = "a list of texts or of token lists, a pandas, polars or Arrow table, a Spark DataFrame, or a path"


class Frame(Protocol):
    """A pandas, polars, Arrow or Spark table."""

    @property
    def columns(self) -> object: ...


# What a user may pass as `data`: a path, a table, columns by name, or one document after another.
Data = str | os.PathLike[str] | Frame | Mapping[str, Iterable[object]] | Iterable[object]


def is_spark_frame(data: object) -> bool:
    return hasattr(type(data), "mapInArrow")


def rereadable(data: Data) -> Data:
    """Return the data, or a table of it if it can be read only once."""
    return as_table(data) if isinstance(data, Iterator | pa.RecordBatchReader) else data


def is_table(data: object) -> bool:
    return isinstance(data, Mapping | pa.RecordBatchReader) or len(getattr(data, "shape", ())) == 2


def as_table(data: Any, wanted: Iterable[str] = ()) -> pa.Table:
    """Convert data to Arrow. A bare column becomes `text` or `tokens`.

    A column that is not `wanted` and that Arrow cannot hold becomes text.
    """
    if hasattr(data, "collect_schema") and not hasattr(data, "shape"):  # polars, lazy
        data = data.collect()
    if hasattr(data, "collect_schema"):  # which would export string views, unknown to pyarrow 15
        return data.to_arrow()
    if not is_table(data) or (not hasattr(data, "keys") and hasattr(data, "ravel")):
        values = documents_of(data)
        if values and all(isinstance(value, Mapping) for value in values):
            names = dict.fromkeys(name for row in values for name in row)
            return as_table({name: [row.get(name) for row in values] for name in names})
        column = _column(values, "The input")
        return pa.table({"tokens" if pa.types.is_list(plain_type(column.type)) else "text": column})
    if not hasattr(data, "items"):
        return pa.table(data)
    wanted = set(wanted)
    index = getattr(data, "index", None)
    if index is not None and any(name and name not in data for name in index.names):
        data = data.reset_index()
    columns = [
        _column(
            documents_of(values) if name in wanted and _are_lists_of_one_text(values) else values,
            f"The column {name!r}",
            name not in wanted,
        )
        for name, values in data.items()
    ]
    if len(set(map(len, columns))) > 1:
        raise InputError("The input's columns differ in length. Give each a value for every row.")
    return pa.table(columns, [str(name) for name, _ in data.items()])


def documents_of(data: Any) -> list[Any]:
    """Return the values of a column, or of a table that has just one."""
    if isinstance(data, str | bytes | Set) or not (isinstance(data, Iterable) or is_table(data)):
        raise InputError(f"The input is a {type(data).__name__}. Pass {_KINDS}.")
    if is_table(data):
        if hasattr(data, "toarray"):
            raise InputError("The input is a matrix of counts. Give it to ldaspark.sklearn.LDA.")
        if not hasattr(data, "ravel"):
            table = as_table(data)
            if table.num_columns != 1:
                raise InputError(
                    f"The table has the columns {', '.join(map(repr, table.column_names))}."
                    " Pass the one with the text, as in table['text']."
                )
            return list(table.column(0).to_pylist())
        if data.shape[1] != 1:
            raise InputError(
                f"The array has {data.shape[1]} columns. Pass one column of texts, or lists of tokens."
            )
        data = data.ravel()
    convert = next(
        (name for name in ("to_pylist", "to_list", "tolist") if hasattr(data, name)), None
    )
    values = list(getattr(data, convert)() if convert else data)
    return (
        [next(iter(each), None) if _is_list(each) else None for each in values]
        if _are_lists_of_one_text(values)
        else values
    )


def _column(values: Any, what: str, lenient: bool = False) -> pa.Array:
    try:
        return pa.array(_without_intervals(values), from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError, UnicodeError) as error:
        if lenient or not any(
            isinstance(value, Iterable) and not isinstance(value, str) for value in values
        ):
            # A spreadsheet's column of text, where a cell held only a number or a date.
            texts = (None if value is None or value != value else str(value) for value in values)
            return pa.array([text and text.encode(errors="replace") for text in texts], pa.string())
        raise InputError(
            f"{what} mixes kinds of values ({error}). Make them all texts or all lists."
        ) from None


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple | np.ndarray)


def _are_lists_of_one_text(values: Any) -> bool:
    """Tell whether each cell is a list that holds a whole text, as the rows of one column do."""
    has_sentence = False
    for value in values if isinstance(values, Collection) else ():
        if _is_list(value) and len(value) <= 1:
            has_sentence |= any(isinstance(text, str) and len(text.split()) > 2 for text in value)
        elif value is not None and value is not np.nan:
            return False
    return has_sentence


def _without_intervals(values: Any) -> pa.Array:
    """Spell out the intervals that `pd.cut` makes, and unpack categories that are periods."""
    kind = getattr(values, "dtype", None)
    is_categorical = hasattr(kind, "categories")
    inner = values.dtype.categories.dtype if is_categorical else kind
    if str(inner).startswith("interval"):
        import pandas as pd

        coded = pd.Categorical(values)
        return [None if code < 0 else str(coded.categories[code]) for code in coded.codes]
    return values.astype(inner) if is_categorical and str(inner).startswith("period") else values
