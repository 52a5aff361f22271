"""Whether ids keep their subjects: seventeen weekly runs on four-week windows of Reuters, at K = 20.

python scripts/benchmarks/weeks.py FOLDER/reuters.parquet [SEED]
"""

import sys
import tempfile
from collections import Counter

import pandas as pd

import ldaspark
from ldaspark.model.matching import similarities

if __name__ == "__main__":
    stories = pd.read_parquet(sys.argv[1])
    weeks = (stories.date - stories.date.min()).dt.days // 7
    settings = {"topics": 20, "holdout": 0.1, "seed": int(sys.argv[2]) if sys.argv[2:] else 0}
    topic_origins = {}
    statuses = Counter()
    excess = []
    with tempfile.TemporaryDirectory() as root:
        for week in range(17):
            window = stories[weeks.between(week, week + 3)]
            model = ldaspark.train(
                None, window, root, run=f"1987-W{week + 13}", previous=root, **settings
            )
            statuses.update(model.manifest.get("changes", {}))
            for position, topic in enumerate(model.topic_ids):
                topic_origins.setdefault(topic, (model, position))
            if week % 4 == 0 and week:
                cold = ldaspark.fit(window, **settings)
                ours, theirs = (each.manifest["measures"]["perplexity"] for each in (model, cold))
                excess.append(f"{ours / theirs - 1:+.1%}")
    found = []
    for position, topic in enumerate(model.topic_ids):
        first, place = topic_origins[topic]
        found.append(
            (
                similarities(model, first)[position, place],
                topic,
                first.names[place],
                model.names[position],
            )
        )
    for similarity, topic, then, now in sorted(found)[:3]:
        print(f"{topic:>3} {similarity:.2f} {then} -> {now}")
    print(f"{statuses['new']} new ids; perplexity against cold runs: {', '.join(excess)}")
