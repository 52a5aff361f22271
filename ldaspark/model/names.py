"""The names of topics and families: those that people give, and those made from their words."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ldaspark.errors import InputError, a_few_of
from ldaspark.inputs import delimited
from ldaspark.inputs.records import BROKEN, UnreadLine, plain
from ldaspark.model.generated_names import NAME_CANDIDATE_WORDS, options_for, words_of
from ldaspark.model.scored_sample import ScoredSample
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
    sample: ScoredSample | None = None,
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
        name = names[topic]
        if topic not in named:
            if name and (
                pins_generated or topic in descriptions or _fits(name, topic, words, taken)
            ):
                taken.add(words_of(name))
            else:
                nameless.append(position)
    # A topic's name must say more than its family's.
    taken |= {words_of(family.name) for family in model.families if len(family.topics) > 1}
    ids, probabilities = model.ranking
    for position in sorted(nameless, key=(-model.shares).__getitem__):
        topic = model.topic_ids[position]
        tokens = probabilities[position] * model.estimate.topic_mass[position]
        usage = sample.usage_of_topic(position, model.family_positions) if sample else None
        names[topic] = _first_free(options_for(model, topic, ids[position], tokens, usage), taken)
    # Giving a topic another name, or any name on purpose, counts as having reviewed it.
    before = dict(zip(model.topic_ids, model.names, strict=True))
    reviewed = {topic for topic in given if pins_generated or given[topic] != before.get(topic)}
    to_review = (model.to_review & named) - reviewed
    model = replace(
        model,
        names=list(names.values()),
        named=named,
        to_review=to_review,
        descriptions=descriptions,
    )
    return with_lone_families_named(model)


def with_family_names(
    model: TrainedModel, given: Mapping[int, str], pins_generated: bool, sample: ScoredSample
) -> TrainedModel:
    """Do for the families of several topics what `with_names` does for topics."""
    families = [
        family._replace(name=given[family.id], named=bool(given[family.id]), description=None)
        if family.id in given
        else family
        for family in model.families
    ]
    taken = {words_of(family.name) for family in families if family.named}
    nameless = []
    for position, family in enumerate(families):
        if family.named or len(family.topics) == 1:
            continue
        ids = model.family_ranking[position][0][:NAME_CANDIDATE_WORDS]
        words = [model.vocabulary[word] for word in ids]
        is_pinned = pins_generated or family.description is not None
        if family.name and (is_pinned or _fits(family.name, family.id, words, taken)):
            taken.add(words_of(family.name))
        else:
            nameless.append(position)
    taken |= {words_of(name) for name in model.names}
    for position in sorted(nameless, key=(-model.family_shares).__getitem__):
        family = families[position]
        usage = sample.usage_of_family(position, model.family_positions)
        options = options_for(model, family.id, *model.family_ranking[position], usage)
        families[position] = family._replace(name=_first_free(options, taken))
    return replace(model, families=families)


def with_lone_families_named(model: TrainedModel) -> TrainedModel:
    """Give each family of one topic that topic's name, unless a person has named it."""
    names = dict(zip(model.topic_ids, model.names, strict=True))
    families = [
        family._replace(name=names[topic], description=model.descriptions.get(topic))
        if not others and not family.named
        else family
        for family in model.families
        for topic, *others in [family.topics]
    ]
    return replace(model, families=families)


def _fits(name: str, id_: int, top_words: Sequence[str], taken: set[frozenset[str]]) -> bool:
    own = words_of(name)
    return own not in taken and own <= words_of(" ".join([*top_words, f"({id_})"]))


def _first_free(options: Iterable[str], taken: set[frozenset[str]]) -> str:
    """Return the first name that is not taken, or else the last one, and take it."""
    for name in options:
        if words_of(name) not in taken:
            break
    taken.add(words_of(name))
    return name
