"""Topics' names: those that people give, and those made from a topic's words."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ldaspark.corpus.collocations import Collocations
from ldaspark.errors import InputError, a_few_of
from ldaspark.inputs import delimited
from ldaspark.inputs.records import BROKEN, UnreadLine, plain
from ldaspark.model.generated_names import NAME_CANDIDATE_WORDS, options_for, words_of
from ldaspark.model.trained_model import TrainedModel

log = logging.getLogger(__name__)

# A spreadsheet would run or round such a cell, so the report saves it behind an apostrophe.
_GUARDED = re.compile(r"^'(?=['\s]*[=+\-@]|(?:0\d+|\d{12,}|\d+[eE]\d+)$)")


def parse_names(text: str, file: str) -> dict[int, str]:
    """Parse a CSV file with the header `topic,name`."""
    names: dict[int, str] = {}
    try:
        rows = list(
            delimited.parse(
                iter(text.splitlines(True)), ["topic", "name"], delimited.Dialect(",;\t")
            )
        )
    except InputError:
        raise InputError(f"The names file {file} needs the header `topic,name`. Add it.") from None
    for row in rows:
        if isinstance(row, UnreadLine):
            if row.kind == BROKEN:
                raise InputError(
                    f"Line {row.line} of {file} is not `topic,name`. Quote a name with commas."
                )
            continue
        cells = {plain(column): value.strip() for column, value in row.items()}
        if not cells["topic"].isdecimal() or int(cells["topic"]) in names:
            raise InputError(
                f"In {file}, {cells['topic']!r} is no topic id, or comes twice. Mend it."
            )
        names[int(cells["topic"])] = _GUARDED.sub("", cells["name"])
    return names


def names_of(given: Mapping[str, object] | Sequence[object]) -> dict[int, str]:
    """Take names from a dict by topic id, or from a list in order of id from 0."""
    pairs = given.items() if isinstance(given, Mapping) else enumerate(given)
    names = {}
    for topic, name in pairs:
        if not str(topic).isdecimal() or not isinstance(name, str | None):
            raise InputError(
                f"The names should be texts by topic id, not {topic!r}: {name!r}. Mend it."
            )
        names[int(topic)] = (name or "").strip()
    return names


def with_names(
    model: TrainedModel,
    given: Mapping[int, str],
    pins_generated: bool = False,
    collocations: Collocations | None = None,
) -> TrainedModel:
    """Apply a person's names, and generate one for each topic that has none or has outgrown its own.

    A blank name hands the naming back. With `pins_generated`, a generated name stays in any case,
    as a language model's always does.
    """
    unknown = [
        f"The names file has topic {topic} ({given[topic]!r}), which the model lacks."
        for topic in sorted(given.keys() - set(model.topic_ids))
    ]
    for message in a_few_of(unknown):
        log.warning("%s", message)
    names = {
        topic: given.get(topic, name)
        for topic, name in zip(model.topic_ids, model.names, strict=True)
    }
    named = frozenset(topic for topic in names if names[topic] and topic in {*model.named, *given})
    descriptions = {topic: text for topic, text in model.descriptions.items() if names.get(topic)}
    taken = {words_of(names[topic]) for topic in named}
    nameless = []
    for position, words in enumerate(model.top_words(NAME_CANDIDATE_WORDS)):
        topic = model.topic_ids[position]
        own = words_of(names[topic])
        if topic not in named:
            fits = own not in taken and own <= words_of(" ".join([*words, f"({topic})"]))
            if names[topic] and (pins_generated or fits or topic in descriptions):
                taken.add(own)
            else:
                nameless.append(position)
    for position in sorted(nameless, key=(-model.shares).__getitem__):
        options = options_for(model, position, collocations)
        name = next(name for name in options if words_of(name) not in taken)
        names[model.topic_ids[position]] = name
        taken.add(words_of(name))
    # Giving a topic another name, or any name on purpose, counts as having reviewed it.
    before = dict(zip(model.topic_ids, model.names, strict=True))
    reviewed = {topic for topic in given if pins_generated or given[topic] != before.get(topic)}
    to_review = (model.to_review & named) - reviewed
    return replace(
        model,
        names=list(names.values()),
        named=named,
        to_review=to_review,
        descriptions=descriptions,
    )
