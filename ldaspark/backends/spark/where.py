"""`--where`, which is Spark SQL."""

import re
from collections.abc import Collection

import pyarrow as pa
from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from ldaspark.errors import InputError
from ldaspark.inputs.conditions import for_files
from ldaspark.inputs.records import PROBLEM


def filtered(
    frame: DataFrame,
    where: str | None,
    columns: Collection[str] = (),
    of_files: pa.Schema | None = None,
) -> DataFrame:
    """Keep the rows that meet a condition, and the broken rows, so that those are still counted.

    `of_files` has the columns, if the rows come from files.
    """
    if not where:
        return frame
    try:
        condition = sql.expr(for_files(where, of_files) if of_files else where)
        kept = frame.where(
            condition | sql.col(PROBLEM).isNotNull() if PROBLEM in frame.columns else condition
        )
        _ = kept.selectExpr("1").schema  # Spark Connect looks only now
    except (AnalysisException, ParseException) as error:
        reason = re.sub(r"\[[\w.]+\] |\s*SQLSTATE.*", "", str(error).strip().splitlines()[0])
        raise InputError(
            f"--where {where!r} cannot be used: {reason.split('Did you mean')[0].strip()} The"
            f" columns are {', '.join(columns or frame.columns)}."
        ) from None
    return kept
