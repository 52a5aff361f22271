"""What steers a training run beside its corpus: the topics file, the names, and a previous model."""

import hashlib
import json
import logging
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ldaspark.errors import InputError
from ldaspark.execution.backend import Backend
from ldaspark.model import names, steering, store
from ldaspark.model.trained_model import TrainedModel
from ldaspark.settings import (
    AUTO,
    SamplerSettings,
    SteeringSettings,
    TextSettings,
    TrainSettings,
    flag,
)
from ldaspark.steps import choose_k
from ldaspark.steps.inherit import inherited
from ldaspark.steps.shard import Corpus
from ldaspark.storage import root_of_runs
from ldaspark.storage.location import Location

log = logging.getLogger(__name__)

BEFORE_EDITS = "topics_before_edits"  # a key of the manifest
# Files are compared by their contents, and the engine does not affect the model.
_FREE_TO_CHANGE = {"engine", "stop_words", "topics_file"}


class Guidance(NamedTuple):
    settings: TrainSettings  # whose K may be that of a refined previous model
    topics: Sequence[steering.TopicEntry]  # those of the topics file, and after `laid_out` all K
    names: Mapping[int, str]
    previous: TrainedModel | None = None
    next_id: int = 0  # the first that no topic has had

    @property
    def carried_model(self) -> TrainedModel | None:
        """The previous model, if its counts are carried along."""
        return self.previous if self.settings.incremental else None


def read_guidance(
    backend: Backend, settings: TrainSettings, root: Location | None = None
) -> Guidance:
    """Read the files that the settings name. `root` is the root of runs that is being written."""
    entries = []
    if isinstance(file := settings.topics_file, str):
        entries = steering.parse_topics(backend.read_text(file, "--topics-file"), file)
    elif file:
        entries = steering.entries_of(file, "the topics")

    previous = None
    next_id = 0
    if settings.previous:
        if folder := _previous_folder(backend.locate(settings.previous), settings, root):
            previous = store.load(folder)
            log.info("Starting from %s.", folder)
            settings = _with_refined_topics(inherited(settings, previous), previous)
            if settings.incremental and settings.topics < previous.n_topics:
                raise InputError(
                    f"--incremental keeps all {previous.n_topics} topics. Raise --topics to that, or"
                    " merge some with `refine` first."
                )
            next_id = next_topic_id(previous, folder.parent, root)
        else:
            log.info("%s has no finished run yet, so this one starts cold.", settings.previous)
    if settings.topics != AUTO:
        steering.lay_out(entries, settings)  # so that too few topics are refused before any work
    return Guidance(settings, entries, read_names(backend, settings.names), previous, next_id)


def laid_out(guidance: Guidance, corpus: Corpus) -> Guidance:
    """Return the guidance with an entry for each topic, now that the labels and the text are known."""
    settings = guidance.settings
    classifier = corpus.shards.classifier
    entries = steering.with_labels(guidance.topics, classifier.labels if classifier else [])
    needed = sum(entry.count for entry in entries) + settings.background
    has_more_labels = classifier and guidance.previous and needed > settings.topics
    if settings.topics == AUTO or has_more_labels:
        chosen = 2 if classifier else choose_k.choose(corpus.shards.sample)
        settings = settings.model_copy(update={"topics": max(chosen, needed)})
    return guidance._replace(settings=settings, topics=steering.lay_out(entries, settings))


def _previous_folder(
    given: Location, settings: TrainSettings, root: Location | None
) -> Location | None:
    if settings.incremental and root and given.uri == root.uri:
        return root_of_runs.run_before(root, str(settings.run))
    return root_of_runs.previous_model(given, root)


def read_names(
    backend: Backend, given: str | Mapping[str, str] | list[str] | None
) -> dict[int, str]:
    if isinstance(given, str):
        return names.parse_names(backend.read_text(given, "--names"), given)
    return names.names_of(given or {})


def next_topic_id(model: TrainedModel, *roots: Location | None) -> int:
    """Return an id that neither the model nor any run of these roots has used.

    When an old night is filled in, later nights have used ids that its previous model never saw.
    """
    own = model.manifest.get("next_topic_id", model.n_topics)
    return int(max([own, *(root_of_runs.next_topic_id(root) for root in roots if root)]))


def _with_refined_topics(settings: TrainSettings, previous: TrainedModel) -> TrainSettings:
    """Keep the K that `refine` or new themes made, if a nightly command still states the one from before."""
    if settings.topics == AUTO:
        return settings.model_copy(update={"topics": previous.n_topics})
    before = previous.manifest.get(BEFORE_EDITS)
    if settings.topics != before or before == previous.n_topics or settings.proportions:
        return settings
    log.info(
        "`refine` or --max-new-topics made %d topics of the %d, and this run keeps them so.",
        previous.n_topics,
        before,
    )
    return settings.model_copy(update={"topics": previous.n_topics})


def run_identity(guidance: Guidance, corpus: Corpus) -> dict[str, Any]:
    """Return all that the chain depends on. A checkpoint is resumed only if this is unchanged."""
    groups = SamplerSettings, TextSettings, SteeringSettings
    chosen = {name for group in groups for name in group.model_fields} - _FREE_TO_CHANGE
    values = guidance.settings.model_dump(
        mode="json", include=chosen | {"holdout", "max_new_topics", "incremental", "half_life"}
    )
    return {flag(name): value for name, value in values.items()} | {
        "stop words or phrases": digest(corpus.vocabulary.rules.as_json()),
        "input": corpus.shards.fingerprint,
        "vocabulary": digest(corpus.vocabulary.words),
        "topics file": digest([entry.model_dump() for entry in guidance.topics]),
        "previous model": guidance.previous and guidance.previous.manifest.get("finished"),
    }


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
