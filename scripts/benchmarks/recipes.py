"""The experiments behind the defaults: recipes, annealing, seed words, and Wallach's finding.

python scripts/benchmarks/recipes.py [docs/annealing.png]
"""

import sys
from functools import partial
from typing import Any

import corpora
import matplotlib.pyplot as plt
import numpy as np
import ours
from judge import Judge

import ldaspark

train = partial(ours.train, threads=2, init="random")  # so that the recipe alone is compared

RECIPES: dict[str, dict[str, Any]] = {
    "default": {},
    "annealed, nothing learned": {"priors": "annealed"},
    "constant, then learned": {"schedule": "constant"},
    "fixed": {"priors": "fixed"},
    "Kuzmenko's": {
        **{
            "schedule": "stepped",
            "start_temperature": 1,
            "end_temperature": 0.1,
            "cooling_share": 1,
        },
        **{"iterations": 190, "samples": 100, "priors": "annealed", "word_temperature_ratio": 1},
    },
}
SEEDS = [
    "navy ships fleet",
    "indians tribes lands",
    "health insurance medicare",
    "schools teachers students",
    "oil energy gas",
]


def recipes(sets: dict[str, tuple[corpora.Corpus, int]]) -> None:
    for title, (corpus, n_topics) in sets.items():
        judge = Judge(corpus)
        for name, values in RECIPES.items():
            found = [
                judge(train(corpus, topics=n_topics, seed=seed, **values).topic_word)
                for seed in range(3)
            ]
            print(
                "{:<34}{:<27}{:5.0f} {:6.3f}".format(title, name, *np.mean(found, axis=0)),
                flush=True,
            )


def annealing(sets: dict[str, tuple[corpora.Corpus, int]], file: str) -> None:
    figure, panels = plt.subplots(1, len(sets), figsize=(11, 3.2), layout="constrained")
    budgets = [12, 25, 50, 100, 200, 400]
    for panel, (title, (corpus, n_topics)) in zip(panels, sets.items(), strict=True):
        judge = Judge(corpus)
        for schedule, label in [("geometric", "annealed"), ("constant", "constant temperature")]:
            runs = (
                train(corpus, topics=n_topics, iterations=n, schedule=schedule, priors="annealed")
                for n in budgets
            )
            found = [judge(run.topic_word).perplexity for run in runs]
            print(title, label, np.round(found), flush=True)
            panel.plot(budgets, found, marker="o", label=label)
        panel.set(title=title, xscale="log", xlabel="sweeps in the run")
        panel.set_xticks(budgets, list(map(str, budgets)))
        panel.minorticks_off()
    panels[0].set(ylabel="held-out perplexity")
    panels[0].legend()
    figure.savefig(file, dpi=90)


def seed_words(corpus: corpora.Corpus) -> None:
    for share in (0.8, 0.3):
        topics = [{"priority_words": words.split(), "priority_share": share} for words in SEEDS]
        model = train(corpus, topics=50, topics_file=topics).model
        for words, top in zip(SEEDS, model.top_words(), strict=False):
            print(f"share {share}, {words}: {' '.join(top)}")


def wallach(corpus: corpora.Corpus) -> None:
    for priors in ("learned", "annealed", "fixed"):
        few, *more = (train(corpus, topics=k, priors=priors).model for k in (25, 50, 100))
        print(
            priors,
            [
                round(ldaspark.compare(None, few, each)["variation_of_information"], 2)
                for each in more
            ],
        )


if __name__ == "__main__":
    reviews, sotu = corpora.texts("imdb"), corpora.prepare(corpora.texts("sotu"))
    sets = {
        "2,500 long reviews, K = 30": (corpora.prepare(reviews[::10]), 30),
        "22,000 paragraphs, K = 50": (sotu, 50),
        "8,500 sentences, K = 20": (corpora.prepare(corpora.texts("rotten_tomatoes")), 20),
    }
    recipes(sets)
    annealing(sets, sys.argv[1] if len(sys.argv) > 1 else "annealing.png")
    seed_words(sotu)
    wallach(sotu)
