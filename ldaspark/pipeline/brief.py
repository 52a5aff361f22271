"""What a training run is asked for: its settings, with what the files that they name hold."""

import hashlib
import json
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from ldaspark.execution.backend import Backend
from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.loop import Sampler, sampler_for
from ldaspark.gibbs.priors import shape_of_priors
from ldaspark.inputs.decoding import read_text
from ldaspark.metrics import lineage
from ldaspark.metrics.lineage import Lineage
from ldaspark.model import names, steering, store, warm_start
from ldaspark.model.topic_model import TopicModel
from ldaspark.pipeline.preparing import Corpus
from ldaspark.settings import SamplerSettings, SteeringSettings, TextSettings, TrainSettings, flag
from ldaspark.storage import runs
from ldaspark.storage.location import Location
from ldaspark.text.vocabulary import Encoder

log = logging.getLogger(__name__)

BEFORE_EDITS = "topics_before_edits"
# Files are compared by their contents, and the engine does not affect the model.
_FREE_TO_CHANGE = {"engine", "stop_words", "topics_file"}


class Plan(NamedTuple):
    sampler: Sampler
    identify: Callable[[Estimate], Lineage]  # gives the sampled topics their ids and names
    notes: dict[str, Any]  # for the manifest


class Planner(Protocol):
    @property
    def settings(self) -> TrainSettings: ...

    @property
    def previous(self) -> TopicModel | None: ...

    def plan(self, corpus: Corpus) -> Plan: ...


class Brief(NamedTuple):
    settings: TrainSettings
    topics: Sequence[steering.TopicEntry]
    names: Mapping[int, str]
    previous: TopicModel | None = None
    next_id: int = 0  # the first that no topic has had

    def plan(self, corpus: Corpus) -> Plan:
        words, counts, _, _ = corpus.lexicon
        steers, steered_as = steering.steer(self.topics, corpus.rules, words)
        prior_shape, earlier = shape_of_priors(steers, len(words)), None
        if self.previous:
            todays_ids = Encoder(corpus.rules, words).ids_of_anothers(self.previous.vocabulary)
            earlier = warm_start.refit(self.previous, todays_ids, counts, prior_shape, steered_as)

        def identify(estimate: Estimate) -> Lineage:
            positions = list(range(prior_shape.n_topics))
            draft = TopicModel(words, counts, corpus.rules, estimate, positions, [], steered_as)
            return lineage.identify(draft, self.previous, self.names, self.next_id)

        same_size = self.previous and self.previous.n_topics == prior_shape.n_topics
        before = self.previous.manifest.get(BEFORE_EDITS) if self.previous and same_size else None
        sampler = sampler_for(self.settings, prior_shape, counts, corpus.sharded.sample, earlier)
        return Plan(sampler, identify, {BEFORE_EDITS: before} if before else {})

    def identity(self, corpus: Corpus) -> dict[str, Any]:
        """All that the chain depends on."""
        groups = SamplerSettings, TextSettings, SteeringSettings
        chosen = {name for group in groups for name in group.model_fields} - _FREE_TO_CHANGE
        values = self.settings.model_dump(mode="json", include=chosen | {"holdout"})
        return {flag(name): value for name, value in values.items()} | {
            "stop words or phrases": digest(corpus.rules.as_json()),
            "input": corpus.sharded.fingerprint,
            "vocabulary": digest(corpus.lexicon.words),
            "topics file": digest([entry.model_dump() for entry in self.topics]),
            "previous model": self.previous and self.previous.manifest.get("finished"),
        }


def read_brief(backend: Backend, settings: TrainSettings, root: Location | None = None) -> Brief:
    entries, previous, next_id = [], None, 0
    if isinstance(file := settings.topics_file, str):
        entries = steering.parse_topics(read_text(backend.locate(file), "--topics-file"), file)
    elif file:
        entries = steering.entries_of(file, "the topics")
    if settings.previous:
        given = backend.locate(settings.previous)
        if folder := runs.previous_model(given, root):
            previous = store.load(folder)
            log.info("Starting from %s.", folder)
            settings, next_id = (
                _as_refined(settings, previous),
                next_topic_id(previous, folder.parent, root),
            )
        else:
            log.info("%s has no finished run yet, so this one starts cold.", settings.previous)
    return Brief(
        settings,
        steering.lay_out(entries, settings),
        read_names(backend, settings.names),
        previous,
        next_id,
    )


def read_names(backend: Backend, given: Any) -> dict[int, str]:
    if isinstance(given, str):
        return names.parse_names(read_text(backend.locate(given), "--names"), given)
    return names.names_of(given or {})


def next_topic_id(model: TopicModel, *roots: Location | None) -> int:
    """When an old night is filled in, later nights have used ids that its previous model knows nothing of."""
    own = model.manifest.get("next_topic_id", model.n_topics)
    return int(max([own, *(runs.next_topic_id(root) for root in roots if root)]))


def _as_refined(settings: TrainSettings, previous: TopicModel) -> TrainSettings:
    """A nightly command still says the K from before the edits, and would undo a merge or a split."""
    before = previous.manifest.get(BEFORE_EDITS)
    if settings.topics != before or before == previous.n_topics or settings.proportions:
        return settings
    log.info(
        "`refine` made %d topics of the %d, and this run keeps them so.", previous.n_topics, before
    )
    return settings.model_copy(update={"topics": previous.n_topics})


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
