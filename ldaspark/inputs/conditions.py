"""What a `--where` condition, which is Spark SQL, says about the columns that it uses."""

import logging
from collections.abc import Collection, Iterator

import pyarrow as pa
import sqlglot
from sqlglot import exp

from ldaspark.inputs.records import plain

logging.getLogger("sqlglot").setLevel(logging.ERROR)  # what it cannot follow, Spark may

_COMPARISONS = (
    exp.EQ,
    exp.NEQ,
    exp.GT,
    exp.GTE,
    exp.LT,
    exp.LTE,
    exp.Between,
    exp.In,
    exp.NullSafeEQ,
)
NUMBER = "decimal(38, 12)"


def parsed(where: str) -> "exp.Expr | None":
    try:
        return sqlglot.parse_one(where, read="spark")
    except (sqlglot.errors.SqlglotError, RecursionError):
        return None


def name_of(column: exp.Column) -> str:
    """Return a column's name, with the dots of a nested one."""
    return plain(".".join(part.name for part in column.parts))


def about(where: str, columns: Collection[str]) -> str | None:
    """Return the part of a condition that every row must meet and that needs only these columns."""
    if not (tree := parsed(where)):
        return None
    known = set(map(plain, columns))
    terms = tree.flatten() if isinstance(tree, exp.And) else [tree]
    own = [
        term
        for term in terms
        if (used := set(map(name_of, term.find_all(exp.Column)))) and used <= known
    ]
    if len(own) == 1 and own[0] is tree:
        return where
    return " AND ".join(f"({term.sql('spark')})" for term in own) or None


def for_files(where: str, schema: pa.Schema) -> str:
    """Rewrite a condition for the columns of files, in which numbers and dates are often text.

    Text that is compared with a number, a date or a truth value is read as one, and is null if it is
    none. Spark would cast `4.5` to the whole number that it is compared with, or fail on an empty cell.
    """
    if not (tree := parsed(where)):
        return where
    before = tree.copy()
    kinds = {plain(field.name): field.type for field in schema}
    for column in list(tree.find_all(exp.Column)):
        name = name_of(column)
        is_flat = column.table and name in kinds  # as a nested key of JSON is
        new: exp.Expr = exp.column(name, quoted=True) if is_flat else column.copy()
        if kinds.get(name) == pa.string() and (kind := next(_kinds_asked_of(column), None)):
            new = exp.TryCast(this=new, safe=True, to=exp.DataType.build(kind))
        column.replace(new)
    return where if tree == before else tree.sql("spark")


def _kinds_asked_of(column: exp.Column) -> Iterator[str]:
    parent = column.parent
    if isinstance(parent, exp.TsOrDsToDate) and isinstance(
        parent.parent, exp.Year | exp.Month | exp.Day
    ):
        yield "date"
    for side in parent.iter_expressions() if isinstance(parent, _COMPARISONS) else ():
        if side.is_number:
            yield NUMBER
        elif isinstance(side, exp.Boolean):
            yield "boolean"
        elif isinstance(side, exp.Cast) and side.this.is_string and side.to.is_type("date"):
            yield "date"
