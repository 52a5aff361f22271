"""`--where` with no Spark: sqlglot translates the condition, and DuckDB evaluates it.

Only what both engines evaluate alike is taken. Any other condition is left to Spark.
"""

from collections.abc import Sequence
from functools import partial

import duckdb
import numpy as np
import pyarrow as pa
from sqlglot import exp

from ldaspark.errors import InputError
from ldaspark.inputs import columnar
from ldaspark.inputs.conditions import COMPARISONS, parsed, with_numbers
from ldaspark.inputs.records import PROBLEM, plain

_ALIKE = (
    *COMPARISONS,
    *(
        exp.And,
        exp.Or,
        exp.Not,
        exp.Paren,
        exp.Is,
        exp.Like,
        exp.ILike,
        exp.Case,
        exp.If,
        exp.Coalesce,
    ),
    *(exp.Column, exp.Identifier, exp.Literal, exp.Boolean, exp.Null, exp.DataType),
    *(exp.Neg, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Abs),
    *(exp.Lower, exp.Upper, exp.Length, exp.Trim, exp.Contains, exp.StartsWith, exp.EndsWith),
    *(exp.Year, exp.Month, exp.Day, exp.TsOrDsToDate, exp.RegexpLike),
)
_CASTS = "date", "timestamp", "timestamptz", "double"
_JAVA_ONLY = "(?=", "(?!", "(?<", "\\"  # in a pattern


def can_evaluate(where: str) -> bool:
    tree = parsed(where)
    return tree is not None and all(map(_is_alike, tree.walk()))


def _is_alike(node: "exp.Expr") -> bool:
    if isinstance(node, exp.Cast):
        return node.to.is_type(*_CASTS)
    if isinstance(node, exp.Like | exp.ILike | exp.RegexpLike):
        return not any(mark in node.expression.name for mark in _JAVA_ONLY)
    return isinstance(node, _ALIKE)


def filter_for(where: str, schema: pa.Schema, all_columns: Sequence[str]) -> "partial[pa.Table]":
    """Return the function that keeps a table's rows which meet the condition, or which are broken."""
    texts = {plain(field.name) for field in schema if field.type == pa.string()}
    tree = parsed(with_numbers(where, texts))
    assert tree
    for test in list(tree.find_all(*COMPARISONS)):
        # Spark reads text as a date or a truth value when it is compared with one.
        sides = list(test.iter_expressions())
        kinds = [
            side.to for side in sides if isinstance(side, exp.Cast) and not side.find(exp.Column)
        ]
        kinds += [exp.DataType.build("boolean") for side in sides if isinstance(side, exp.Boolean)]
        for side in sides if kinds else ():
            if isinstance(side, exp.Column) and plain(side.name) in texts:
                side.replace(exp.TryCast(this=side.copy(), safe=True, to=kinds[0].copy()))
    for operation in list(
        tree.find_all(exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Abs, exp.Neg)
    ):
        for side in list(operation.iter_expressions()):
            if isinstance(side, exp.Column) and plain(side.name) in texts:
                side.replace(
                    exp.TryCast(this=side.copy(), safe=True, to=exp.DataType.build("double"))
                )
    mentioned = [name for name in columnar.outer(schema).names if plain(name) in plain(where)]
    keep = partial(_kept, where, tree.sql("duckdb"), mentioned, all_columns or schema.names)
    keep(
        columnar.with_origin(schema.empty_table(), "", 0)
    )  # so that a mistake shows before any reading
    return keep


def _kept(
    where: str, condition: str, mentioned: list[str], columns: Sequence[str], table: pa.Table
) -> pa.Table:
    settings = {"enable_external_access": False, "autoload_known_extensions": False, "threads": 1}
    try:
        with duckdb.connect(config=settings) as connection:  # type: ignore[arg-type]
            rows = connection.from_arrow(table.select([*mentioned, PROBLEM]))
            query = f'coalesce({condition}, false) OR "{PROBLEM}" IS NOT NULL AS is_kept'
            is_kept = rows.project(query).fetchnumpy()["is_kept"]
    except duckdb.Error as error:
        reason = str(error).splitlines()[0].partition("Error: ")[2].replace(" in FROM clause", "")
        raise InputError(
            f"--where {where!r} cannot be used: {reason.rstrip('!.')}. The columns are {', '.join(columns)}."
        ) from None
    return table.filter(np.asarray(is_kept, bool))
