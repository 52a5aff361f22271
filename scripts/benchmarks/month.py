"""The manual's nightly command on 31 nights of Reuters, with a night on the wrong table among them.

python scripts/benchmarks/month.py FOLDER/reuters.parquet WRONG.parquet ROOT
spark-submit scripts/benchmarks/month.py ...    the same on Spark, which must print the same digest
"""

import sys
from pathlib import Path

import pandas as pd

import ldaspark
from ldaspark.backends.platforms import is_submitted

if __name__ == "__main__":
    data, wrong, root = sys.argv[1:]
    spark = None
    if is_submitted():
        from pyspark.sql import SparkSession

        spark = SparkSession.builder.getOrCreate()
    nightly = {
        "topics": 20,
        "date_column": "date",
        "period": "week",
        "previous": root,
        "keep_runs": 30,
    }
    nightly |= {"incremental": True, "half_life": 90, "max_new_topics": 2}
    days = pd.date_range("1987-03-30", periods=32, freq="3D").strftime("%Y-%m-%d").tolist()
    for first, end in zip(["1987-01-01", *days], days[:31], strict=False):
        where = f"date >= '{first}' and date < '{end}'"
        model = ldaspark.train(spark, data, root, where=where, run=end, **nightly)
    other = Path(root).with_suffix(".parquet")
    pd.read_parquet(wrong)[:500].assign(date=pd.Timestamp(days[-1])).to_parquet(other)
    try:
        ldaspark.train(spark, other, root, run=days[-1], **nightly)
    except ldaspark.GateError as error:
        print(error)
    weeks = model.table("topics_over_time").to_pandas().drop_duplicates("period")
    print(f"{model.digest}: {model.n_topics} topics, {model.manifest['next_topic_id']} ids ever")
    print(
        f"{len(weeks)} weeks with {weeks.documents.sum():,} documents; new topics: {model.names[20:]}"
    )
    print(f"the last night was {model.manifest['measures']['unfamiliar_share']:.0%} less familiar")
