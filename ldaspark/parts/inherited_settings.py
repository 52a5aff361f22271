"""The settings that a run takes over from the model that it goes on from, unless they are given."""

import logging
from collections.abc import Collection

from pydantic import JsonValue

from ldaspark.inputs.embeddings import IN_MEMORY
from ldaspark.model.inheritance import RunKind
from ldaspark.model.trained_model import TrainedModel
from ldaspark.parts.inventory import PARTS
from ldaspark.settings import TrainSettings, flag
from ldaspark.storage.manifest import JsonObject
from ldaspark.text.languages import own_stop_words

log = logging.getLogger(__name__)

# Giving one setting of a pair drops the other as well.
_ALTERNATIVES = {"text_column", "tokens_column"}, {"embedder", "embedding_column"}


def inherited(settings: TrainSettings, previous: TrainedModel, kind: RunKind) -> TrainSettings:
    """Return the settings with those that a model's parts hand on, and log each that a flag changes."""
    handed_on = {name for part in PARTS for name in part.inheritance.under(kind).settings}
    before = previous.metadata.settings.as_json()
    now = settings.model_dump(mode="json")
    given = settings.model_fields_set
    taken: JsonObject = {}
    for name in sorted(handed_on & before.keys()):
        if _is_same(before[name], now[name]) or before[name] == IN_MEMORY:
            continue
        if name in given:
            log.info(
                "%s is now %s; it was %s.", flag(name), _shown(now[name]), _shown(before[name])
            )
        elif not _is_replaced(name, given):
            taken[name] = before[name]
    if "stop_words" in taken:  # The file may be gone, and the model holds its words.
        taken["stop_words"] = list(own_stop_words(previous.rules))
    if taken:
        log.info("Keeping the previous model's %s.", ", ".join(map(flag, taken)))
    checked = TrainSettings.of(taken)
    return settings.model_copy(update={name: getattr(checked, name) for name in taken})


def _is_same(before: JsonValue, now: JsonValue) -> bool:
    """Take all empty values for one, but tell a flag that was turned off from one that is not set."""
    return before == now or (not before and not now and before is not False)


def _is_replaced(name: str, given: Collection[str]) -> bool:
    return any(name in pair and not pair.isdisjoint(given) for pair in _ALTERNATIVES)


def _shown(value: JsonValue) -> str:
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value or "").lower()
    return {"": "off", "true": "on"}.get(text, text[:80])
