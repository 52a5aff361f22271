"""What the jobs that apply a model say of their input."""

import logging
from typing import Any

from ldaspark.corpus.accounting import statuses_in
from ldaspark.metrics.measures import Tally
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
