"""The quality gate."""

from collections.abc import Sequence
from statistics import median, median_low

from ldaspark.settings import NightlySettings, flag
from ldaspark.storage.manifest import ModelManifest, UsualNights

_REMEMBERED_NIGHTS = 15
_MIN_ROWS = 20  # under which a night's familiarity is mostly chance


def usual_nights(runs: Sequence[ModelManifest]) -> UsualNights:
    """Return the figures of the latest runs. They come from the oldest, and any may hold those before it."""
    usual = UsualNights()
    for run in runs:
        usual = run.usual_nights or with_run(usual, run)
    return usual


def with_run(usual: UsualNights, run: ModelManifest) -> UsualNights:
    if run.edits is not None and run.learned_from:  # whose rows are no night's
        return usual
    own = run.measures.familiarity
    familiarity = usual.familiarity
    if own and (run.scored_rows >= _MIN_ROWS or not familiarity):
        # The first run counts twice, so that the night after it cannot outvote it.
        familiarity = [*familiarity, own] if familiarity else [own, own]
    rows = [*usual.rows, run.scored_rows] if run.learned_from else usual.rows
    return UsualNights(
        familiarity=familiarity[-_REMEMBERED_NIGHTS:], rows=rows[-_REMEMBERED_NIGHTS:]
    )


def unfamiliar_share(familiarity: float, usual: UsualNights) -> float:
    """Return how much less familiar a night's text is to the previous model than a usual night's was."""
    return max(1 - familiarity / median(usual.familiarity), 0) if usual.familiarity else 0


def objections(
    settings: NightlySettings,
    manifest: ModelManifest,
    previous: ModelManifest | None,
    usual: UsualNights | None = None,
) -> list[str]:
    """Return the reasons not to publish a model. An incremental one is compared with the `usual` nights."""
    usable = manifest.scored_rows
    measures = manifest.measures
    n_rows = manifest.input.rows - manifest.statuses.get("already_learned", 0)
    found = {
        "min_npmi": ("mean NPMI", measures.npmi),
        "max_empty_share": ("the share of empty rows", 1 - usable / n_rows),
    }
    if previous:
        what = "perplexity over the previous model's"
        found["max_perplexity_ratio"] = what, measures.perplexity_ratio
        what = "the share of the previous model's tokens in retired topics"
        found["max_retired_share"] = what, measures.retired_share
        if measures.unfamiliar_share > measures.retired_share and n_rows >= _MIN_ROWS:
            what = "the share of the new rows' text that the previous model does not explain"
            found["max_retired_share"] = what, measures.unfamiliar_share
        # One night's rows are no loss against a model of all the earlier ones.
        if earlier_rows := usual.rows if usual else [previous.scored_rows]:
            lost = 1 - usable / median_low(earlier_rows)
            found["max_shrinkage"] = "the share of documents lost", lost

    reasons = []
    for name, (what, value) in found.items():
        if (limit := getattr(settings, name)) is None:
            continue
        if value is None:
            reasons.append(f"{what} could not be measured, as no held-out word is shared")
        elif (limit - value if name.startswith("min") else value - limit) > 1e-12:
            reasons.append(f"{what} is {value:.4g}, past {flag(name)} {limit:g}")
    return reasons
