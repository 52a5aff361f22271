"""The quality gate."""

from ldaspark.corpus.batches import HIDDEN
from ldaspark.settings import NightlySettings, flag
from ldaspark.storage.manifest import Manifest


def objections(
    settings: NightlySettings, manifest: Manifest, previous: Manifest | None
) -> list[str]:
    """Return the reasons not to publish the model that a manifest describes."""
    usable = _scored_rows(manifest)
    measures = manifest["measures"]
    found = {
        "min_npmi": ("mean NPMI", measures["npmi"]),
        "max_empty_share": ("the share of empty rows", 1 - usable / manifest["input"]["rows"]),
    }
    if previous:
        found["max_perplexity_ratio"] = (
            "perplexity over the previous model's",
            measures.get("perplexity_ratio"),
        )
        found["max_retired_share"] = (
            "the share of the previous model's tokens in retired topics",
            measures.get("retired_share", 0),
        )
        if (unfamiliar := measures.get("unfamiliar_share", 0)) > measures.get("retired_share", 0):
            what = "the share of the new rows' text that the previous model does not explain"
            found["max_retired_share"] = what, unfamiliar
        # One night's rows are no loss against a model of all the earlier ones.
        if "learned_from" in previous or "learned_from" not in manifest:
            lost = 1 - usable / _scored_rows(previous)
            found["max_shrinkage"] = "the share of documents lost", lost
    reasons = []
    for name, (what, value) in found.items():
        limit = getattr(settings, name)
        if limit is not None and value is None:
            reasons.append(f"{what} could not be measured, as no held-out word is shared")
        elif (
            limit is not None
            and (limit - value if name.startswith("min") else value - limit) > 1e-12
        ):
            reasons.append(f"{what} is {value:.4g}, past {flag(name)} {limit:g}")
    return reasons


def _scored_rows(manifest: Manifest) -> int:
    return sum(manifest["statuses"].get(status, 0) for status in ("ok", HIDDEN))
