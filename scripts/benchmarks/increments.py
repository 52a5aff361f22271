"""Learning from new rows alone, beside training on all of them.

python scripts/benchmarks/increments.py FILE.parquet K [NAME=VALUE]...

The first model has 30% of the shuffled rows, and the rest come in ten nights. Both models are scored on
the same held-out tokens: those of words that both know.
"""

import sys
import tempfile

import numpy as np
import pandas as pd

import ldaspark
from ldaspark.metrics import perplexity
from ldaspark.metrics.measures import PreviousModel


def perplexity_ratio(
    model: ldaspark.TopicModel, whole: ldaspark.TopicModel, texts: list[str]
) -> float:
    both = PreviousModel.of(model, whole)
    ((documents, _),) = model.encoded(texts)
    shared = documents.keeping(both.ids[documents.words] >= 0)
    ours = perplexity.completion(both.ours, shared)
    theirs = perplexity.completion(both.theirs, shared._replace(words=both.ids[shared.words]))
    return perplexity.perplexity(ours) / perplexity.perplexity(theirs)


if __name__ == "__main__":
    texts = (
        pd.read_parquet(sys.argv[1]).text.drop_duplicates().sample(frac=1, random_state=0).tolist()
    )
    n_held_out = min(len(texts) // 10, 5000)
    held_out, texts = texts[:n_held_out], texts[n_held_out:]
    n_topics = int(sys.argv[2])
    settings = dict(pair.split("=") for pair in sys.argv[3:])
    whole = ldaspark.fit(texts, n_topics)
    bounds = np.linspace(0.3 * len(texts), len(texts), 11).astype(int)
    with tempfile.TemporaryDirectory() as root:
        nightly = {"topics": n_topics, "previous": root, "incremental": True} | settings
        first = model = ldaspark.train(None, texts[: bounds[0]], root, run="first", **nightly)
        for night in range(10):
            rows = texts[bounds[night] : bounds[night + 1]]
            model = ldaspark.train(None, rows, root, run=f"night{night}", **nightly)
        now = dict(zip(model.topic_ids, model.top_words(), strict=True))
        pairs = zip(first.topic_ids, first.top_words(), strict=True)
        kept = np.mean([len({*words} & {*now.get(topic, ())}) >= 6 for topic, words in pairs])
        print(
            f"perplexity {perplexity_ratio(model, whole, held_out) - 1:+.1%} against all at once"
            f" (the first model alone {perplexity_ratio(first, whole, held_out) - 1:+.1%});"
            f" {kept:.0%} of ids keep six words;"
            f" {len(model.vocabulary):,} words against {len(whole.vocabulary):,}"
        )
