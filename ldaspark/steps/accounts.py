"""What the jobs that apply a model say of their input."""

import logging
from typing import Any

from ldaspark.corpus.accounting import statuses_in
from ldaspark.metrics.fit import fit_of
from ldaspark.metrics.measures import Tally
from ldaspark.model.trained_model import TrainedModel
from ldaspark.steps.summarise import InputSummary

log = logging.getLogger(__name__)


def account_of_scoring(summary: InputSummary, tally: Tally) -> dict[str, Any]:
    """Log how much of the input the model knows, and return the same for a manifest."""
    known = tally["known_tokens"]
    unknown = tally["unknown_tokens"]
    log.info(
        f"{tally['ok']:,} of {summary.of('rows'):,} rows can be scored;"
        f" {unknown:,} of {known + unknown:,} tokens are unknown to the model."
    )
    if unknown > known:
        log.warning("Most words are unknown to the model. Is this the right model and text column?")
    return {
        "input": summary.report,
        "statuses": statuses_in(tally),
        "known_tokens": known,
        "unknown_tokens": unknown,
    }


def checked_fit(model: TrainedModel, tally: Tally) -> dict[str, Any]:
    """Return how well the model fits the input, and warn if that is far worse than in training."""
    found = fit_of(model, tally)
    if found["is_poor"]:
        log.warning(
            "The model fits this input far worse than it did its training text, so do not trust these"
            " topics, however high their weights. Check the input and `novelty`, or train again."
        )
    return found
