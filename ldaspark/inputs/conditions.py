"""What a `--where` condition, which is Spark SQL, says about the columns that it uses."""

import logging
from collections.abc import Collection

import sqlglot
from sqlglot import exp

from ldaspark.inputs.records import plain

logging.getLogger("sqlglot").setLevel(logging.ERROR)  # what it cannot follow, Spark may

COMPARISONS = exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.In, exp.NullSafeEQ


def about(where: str, columns: Collection[str]) -> str | None:
    """Return the part of a condition that every row must meet and that needs only these columns."""
    if not (tree := parsed(where)):
        return None
    known = set(map(plain, columns))
    terms = tree.flatten() if isinstance(tree, exp.And) else [tree]
    own = [
        term
        for term in terms
        if (used := {plain(c.name) for c in term.find_all(exp.Column)}) and used <= known
    ]
    if len(own) == 1 and own[0] is tree:
        return where
    return " AND ".join(f"({term.sql('spark')})" for term in own) or None


def with_numbers(where: str, texts: Collection[str]) -> str:
    """Rewrite a condition so that text which it compares with a number is read as a number.

    Spark would cast `4.5` to the whole number that it is compared with, or fail on an empty cell.
    """
    tree = parsed(where)
    found = [
        side
        for test in (tree.find_all(*COMPARISONS) if tree and texts else ())
        if any(side.is_number for side in test.iter_expressions())
        for side in test.iter_expressions()
        if isinstance(side, exp.Column) and plain(side.name) in texts
    ]
    for side in found:
        side.replace(
            exp.TryCast(this=side.copy(), safe=True, to=exp.DataType.build("decimal(38, 12)"))
        )
    return tree.sql("spark") if tree and found else where


def parsed(where: str) -> "exp.Expr | None":
    try:
        return sqlglot.parse_one(where, read="spark")
    except (sqlglot.errors.SqlglotError, RecursionError):
        return None
