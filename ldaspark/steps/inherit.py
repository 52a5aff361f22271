"""The settings that a run takes over from its previous model, unless they are given."""

import logging

from ldaspark.model.trained_model import TrainedModel
from ldaspark.settings import TextSettings, TrainSettings, flag
from ldaspark.text.languages import own_stop_words

log = logging.getLogger(__name__)

# The manifest has the least count of documents as it was resolved, and not as it was given.
_TEXT_RULES = [name for name in TextSettings.model_fields if name != "min_doc_count"] + ["passages"]
_BREAKDOWNS = "date_column", "date_format", "period", "group_column", "group_ranges"


def inherited(settings: TrainSettings, previous: TrainedModel) -> TrainSettings:
    """Return the settings with the previous model's text rules, and log each that a flag changes."""
    names = [*_TEXT_RULES, *(_BREAKDOWNS if settings.incremental else ())]
    before = previous.manifest.get("settings", {})
    now = settings.model_dump(mode="json")
    taken = {}
    for name in names:
        if before.get(name, now[name]) == now[name]:
            continue
        if name in settings.model_fields_set:
            log.info(
                "%s is now %s; it was %s.", flag(name), _shown(now[name]), _shown(before[name])
            )
        else:
            taken[name] = before[name]
    if "stop_words" in taken:  # The file may be gone, and the model holds its words.
        taken["stop_words"] = own_stop_words(previous.rules)
    if taken:
        log.info("Keeping the previous model's %s.", ", ".join(map(flag, taken)))
    checked = TrainSettings.of({"topics": 2} | taken)
    return settings.model_copy(update={name: getattr(checked, name) for name in taken})


def _shown(value: object) -> str:
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value or "").lower()
    return {"": "off", "true": "on"}.get(text, text[:80])
