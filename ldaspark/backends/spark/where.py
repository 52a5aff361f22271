"""`--where`, which is Spark SQL."""

import re
from collections.abc import Collection

from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from ldaspark.errors import InputError
from ldaspark.inputs.conditions import with_numbers
from ldaspark.inputs.records import PROBLEM, plain


def filtered(
    frame: DataFrame, where: str | None, columns: Collection[str] = (), texts: Collection[str] = ()
) -> DataFrame:
    """Keep the rows that meet a condition, and the broken rows, so that those are still counted.

    `texts` are a file's columns of text, which may hold numbers.
    """
    if not where:
        return frame
    try:
        condition = sql.expr(with_numbers(where, set(map(plain, texts))))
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
