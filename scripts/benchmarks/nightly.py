"""Ten nights of a window that slides through the State of the Union, a tenth replaced each night.

Film reviews are mixed in as 5% of the documents on nights five to seven.

    python scripts/benchmarks/nightly.py [--set start_temperature=0.1 ...]
"""

import argparse

import corpora
import numpy as np
import ours
from judge import Judge

WINDOW, TOPICS, WITH_FILMS = 10_000, 50, range(5, 8)


def main(values: dict[str, str]) -> None:
    speeches, films = (
        corpora.texts("sotu"),
        [" ".join(text.split()[:80]) for text in corpora.texts("imdb")[::50]],
    )
    previous = None
    for number in range(1, 11):
        first = (number - 1) * WINDOW // 10
        corpus = corpora.prepare(
            speeches[first : first + WINDOW] + (films if number in WITH_FILMS else [])
        )
        warm = ours.train(
            corpus,
            2,
            topics=TOPICS,
            **values | {"previous": previous.folder.path} if previous else {},
        )
        if previous:
            judge, changes = Judge(corpus), warm.model.table("changes").to_pylist()
            cold = [ours.train(corpus, 2, topics=TOPICS, seed=seed) for seed in range(2)]
            ratio = judge(warm.topic_word).perplexity / np.mean(
                [judge(run.topic_word).perplexity for run in cold]
            )
            kept = sum(
                row["status"] in ("continued", "drifted") and len(row["words_removed"]) <= 4
                for row in changes
            )
            news = [
                f"{row['status']} {row['topic']} ({row['name']})"
                for row in changes
                if row["status"] in ("new", "retired")
            ]
            print(
                f"night {number:2}: {kept / TOPICS:.0%} of ids keep six words;"
                f" {warm.model.manifest['sweeps']} sweeps give"
                f" {ratio - 1:+.2%} perplexity against a cold run; {', '.join(news)}",
                flush=True,
            )
        previous = warm.model


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", action="append", default=[], help="a setting of the warm nights")
    main(dict(pair.split("=") for pair in parser.parse_args().set))
