"""An edits file, and the model that it makes of an old one."""

import tomllib
from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictInt, ValidationError
from scipy import sparse

from ldaspark.arrays.documents import Documents
from ldaspark.arrays.norms import unit
from ldaspark.errors import InputError, suggestion
from ldaspark.gibbs import fold_in
from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.evidence import Evidence
from ldaspark.gibbs.kernels.algebra import times
from ldaspark.gibbs.kernels.counts import from_cells
from ldaspark.gibbs.loop import sampler_for
from ldaspark.gibbs.priors import Steer, shape_of_priors
from ldaspark.gibbs.step import WARM_PASSES
from ldaspark.gibbs.threads import ThreadEngine
from ldaspark.gibbs.transposing import pack
from ldaspark.model import tree
from ldaspark.model.taxonomy import FamilyEdits
from ldaspark.model.trained_model import TrainedModel
from ldaspark.settings import RefineSettings, SamplerSettings
from ldaspark.settings.limits import MAX_TOPICS

# numpy's integers are ids too, but True and 1.5 are not.
TopicId = Annotated[
    StrictInt, BeforeValidator(lambda id_: int(id_) if isinstance(id_, np.integer) else id_)
]


class Edits(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    merge: list[Annotated[list[TopicId], Field(min_length=2)]] = []  # the first id survives
    split: list[TopicId] = []
    hide: list[TopicId] = []
    show: list[TopicId] = []  # what an earlier edit hid
    names: dict[int, str] = {}
    move: dict[int, TopicId] = {}  # a topic's new family
    family_names: dict[int, str] = {}
    reduce: Annotated[TopicId, Field(ge=2)] | None = None  # merge along the tree, down to so many


class Edited(NamedTuple):
    model: TrainedModel  # with its final ids, in order
    became: dict[int, list[int]]  # by the old model's ids
    proportions: NDArray[np.float64]
    edits: Edits
    families: FamilyEdits


def parse_edits(text: str, file: str) -> Edits:
    try:
        return edits_of(tomllib.loads(text), file)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"The edits file {file} is not TOML: {error}. Mend it.") from None


def edits_of(values: Mapping[str, object], file: str) -> Edits:
    try:
        return Edits.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key, *inner = first["loc"] or ("it",)
        problem = f"is wrong ({first['msg']})."
        if first["type"] == "extra_forbidden":
            problem = f"is no key.{suggestion(str(key), Edits.model_fields)}"
        elif inner and inner[0] in Edits.model_fields:
            problem = f"takes in {inner[0]}. Put [{key}] last."
        raise InputError(
            f"In {file}, {key} {problem} Write merge = [[3, 17]], split = [5], hide = [12], and then"
            ' [names] with lines such as 3 = "Delivery".'
        ) from None


def spelled_out(edits: Edits, model: TrainedModel) -> Edits:
    """Add the merges that `reduce` stands for. In each a named topic's id survives, or else the largest's."""
    if not edits.reduce:
        return edits
    if edits.merge or edits.split or edits.move:
        raise InputError(
            "`reduce` cannot go with `merge`, `split` or `move`. Do one, and refine again."
        )
    hidden = (model.hidden - set(edits.show)) | set(edits.hide)
    if edits.reduce > (n_shown := len(set(model.topic_ids) - hidden)):
        raise InputError(
            f"`reduce` is {edits.reduce}, but the model has {n_shown} topics. Lower it."
        )
    ids = model.topic_ids
    shares = model.shares

    def rank(position: int) -> tuple[bool, bool, float]:
        return ids[position] not in edits.names, ids[position] not in model.named, -shares[position]

    groups = tree.cut(tree.joins_of(model), edits.reduce, ~np.isin(ids, list(hidden)))
    merge = [
        [ids[position] for position in sorted(group, key=rank)]
        for group in groups
        if len(group) > 1
    ]
    return edits.model_copy(update={"merge": sorted(merge)})


def check(edits: Edits, model: TrainedModel, next_family_id: int) -> None:
    reshaped = [*(topic for group in edits.merge for topic in group), *edits.split]
    mentioned = {*reshaped, *edits.hide, *edits.show, *edits.names, *edits.move}
    for topic in sorted(mentioned - set(model.topic_ids)):
        raise InputError(
            f"The edits name topic {topic}, which the model lacks. Its topics are {_listed(model.topic_ids)}."
        )
    for topic, count in Counter(reshaped).items():
        if count > 1:
            raise InputError(
                f"The edits merge or split topic {topic} more than once. Do one, and refine again."
            )
    gone = {topic: group[0] for group in edits.merge for topic in group[1:]}
    for topic in sorted(gone.keys() & {*edits.hide, *edits.names, *edits.move}):
        raise InputError(
            f"Topic {topic} is merged into {gone[topic]}. Name, move or hide {gone[topic]} instead."
        )
    left = set(model.topic_ids) - gone.keys()
    if len(left) + len(edits.split) < 2 or not left - (model.hidden - set(edits.show)) - set(
        edits.hide
    ):
        raise InputError("The edits must leave two topics, and one that is not hidden. Drop some.")
    _check_families(edits, model, next_family_id)


def _check_families(edits: Edits, model: TrainedModel, next_id: int) -> None:
    mentioned = {*edits.move.values(), *edits.family_names}
    if mentioned and not model.families:
        raise InputError(
            "An earlier release made this model, so it has no families. Refine it once without"
            " `move` and `family_names`, which gives it some."
        )
    known = [family.id for family in model.families]
    for family in sorted(mentioned - set(known)):
        is_founded = family in edits.move.values() and edits.family_names.get(family)
        if not is_founded or not next_id <= family < next_id + MAX_TOPICS:
            raise InputError(
                f"The edits name family {family}, which the model lacks. Its families are"
                f" {_listed(known)}. To found one, move a topic to {next_id} and name that."
            )


def _listed(ids: list[int]) -> str:
    return ", ".join(map(str, ids)) if len(ids) <= 200 or ids[-1] >= len(ids) else f"0 to {ids[-1]}"


def apply(
    edits: Edits,
    old: TrainedModel,
    sample: Documents,
    evidence: Evidence,
    next_id: int,
    settings: RefineSettings,
) -> Edited:
    """Make the edits. Topics that they do not name keep their words exactly."""
    gone = {topic: group[0] for group in edits.merge for topic in group[1:]}
    born = {topic: next_id + number for number, topic in enumerate(sorted(edits.split))}
    became = {
        topic: [topic, born[topic]] if topic in born else [gone.get(topic, topic)]
        for topic in old.topic_ids
    }
    ids = sorted({new for each in became.values() for new in each})
    sums, samples, priors = old.estimate[:3]
    words = sums.rows()
    before = np.array(old.topic_ids)[sums.topics]
    after = np.array([became[topic][0] for topic in old.topic_ids])[sums.topics]
    cells = [(words, after, sums.values.copy())]
    directions = old.estimate.directions
    halves: dict[int, NDArray[np.float32]] = {}  # the sum of vectors of each half of a split topic
    if born:
        draws = np.random.default_rng(0).random(len(sample.words), np.float32)
        drawn = np.array(old.topic_ids)[
            fold_in.draw_topics(old.estimate, sample, draws, WARM_PASSES, evidence=evidence)
        ]
        for topic, new in born.items():
            own = before == topic
            tokens = sample.keeping(drawn == topic)
            second = _second_half(tokens, sums.n_rows, topic, settings)
            parted = np.rint(sums.values[own] * second[words[own]])
            for half, weights in {topic: 1 - second, new: second}.items() if directions else ():
                by_doc = np.bincount(tokens.owners(), weights[tokens.words], len(sample.lengths))
                halves[half] = times(
                    by_doc[None] / sample.lengths, evidence.vectors.astype(np.float32)
                )[0]
            cells[0][2][own] -= parted.astype(np.int64)
            cells.append((words[own], np.full(len(parted), new), parted.astype(np.int64)))
    rows, topics, values = map(np.concatenate, zip(*cells, strict=True))
    table = sparse.coo_array(
        (values, (rows, np.searchsorted(ids, topics))), (sums.n_rows, len(ids))
    ).tocsr()
    table.eliminate_zeros()
    merged = table.tocoo()

    def shared_out(masses: NDArray[np.float64]) -> NDArray[np.float64]:
        found = np.zeros(len(ids))
        for topic, mass in zip(old.topic_ids, masses, strict=True):
            found[np.searchsorted(ids, became[topic])] += mass / len(became[topic])
        return found

    parents = np.searchsorted(old.topic_ids, [*(t for t in ids if t not in born.values()), *born])
    priors = priors.of_topics(parents)._replace(alpha=shared_out(priors.alpha))
    positions = np.searchsorted(ids, [became[topic][0] for topic in old.topic_ids])
    estimate = Estimate.of(
        from_cells(merged.row, merged.col, merged.data, sums.n_rows), samples, priors
    )
    estimate = estimate.with_evidence_of(old.estimate, positions)
    if directions := estimate.directions:
        whole = ~np.isin(np.array(ids)[directions.topics], list(born))
        directions = directions._replace(
            vectors=np.vstack(
                [directions.vectors[whole], *(unit(each[None]) for each in halves.values())]
            ),
            topics=np.append(directions.topics[whole], np.searchsorted(ids, list(halves))).astype(
                np.int32
            ),
        )

    steering_names = dict(zip(old.topic_ids, old.steering_names, strict=True))
    also_steered_as = dict(old.also_steered_as)
    for first, *others in edits.merge:
        absorbed = [name for other in others for name in steering_names[other]]
        also_steered_as[first] = [*also_steered_as.get(first, ()), *absorbed]

    hidden = (old.hidden - set(edits.show)) | set(edits.hide)
    hidden |= {new for topic, new in born.items() if topic in hidden}
    fresh = [None] * len(born)
    model = replace(
        old,
        estimate=estimate._replace(scoring=old.estimate.scoring, directions=directions),
        topic_ids=ids,
        names=[*(old.names[at] for at in parents[: len(ids) - len(born)]), *[""] * len(born)],
        steered_as=[*(old.steered_as[at] for at in parents[: len(ids) - len(born)]), *fresh],
        hidden=hidden.intersection(ids),
        merged=(old.merged | set(gone.values())).intersection(ids) - born.keys(),
        also_steered_as={
            topic: also_steered_as[topic] for topic in ids if topic in also_steered_as
        },
    )
    gamma = old.metadata.proportions
    return Edited(
        _with_names_of_reshaped(replace(model, moved=old.moved.union(edits.move)), old, edits),
        became,
        shared_out(np.array(gamma)) if gamma else np.full(len(ids), 1 / len(ids)),
        edits,
        _family_edits(edits, old, born),
    )


def _with_names_of_reshaped(model: TrainedModel, old: TrainedModel, edits: Edits) -> TrainedModel:
    """Take generated names from the merged and split topics, so that new ones are made.

    `reduce` leaves no topic the name of one member. One that was a whole family gets the family's.
    """
    names = dict(zip(model.topic_ids, model.names, strict=True))
    survivors = {group[0] for group in edits.merge}
    named = set(model.named - survivors if edits.reduce else model.named)
    reshaped = {*edits.split, *survivors} - named
    names |= dict.fromkeys(reshaped, "")
    by_topics = {frozenset(family.topics) - model.hidden: family for family in old.families}
    for group in edits.merge if edits.reduce else ():
        if family := by_topics.get(frozenset(group)):
            names[group[0]] = edits.family_names.get(family.id, family.name)
            named |= {group[0]} if edits.family_names.get(family.id, family.named) else set()
    descriptions = {
        topic: text for topic, text in model.descriptions.items() if topic not in reshaped
    }
    return replace(
        model, names=list(names.values()), named=frozenset(named), descriptions=descriptions
    )


def _family_edits(edits: Edits, old: TrainedModel, born: Mapping[int, int]) -> FamilyEdits:
    """Keep a split topic's halves together. A family that `reduce` widens loses its name."""
    family_of = {topic: family.id for family in old.families for topic in family.topics}
    if not family_of:
        return FamilyEdits()
    family_of |= edits.move
    widened = [
        family_of[group[0]]
        for group in edits.merge
        if edits.reduce and len({family_of[topic] for topic in group}) > 1
    ]
    halves = {new: family_of[topic] for topic, new in born.items()}
    return FamilyEdits(edits.move | halves, dict.fromkeys(widened, "") | edits.family_names)


def _second_half(
    tokens: Documents, n_words: int, topic: int, chosen: RefineSettings
) -> NDArray[np.float64]:
    """Fit two topics to one topic's tokens, and return each word's share in the smaller."""
    tokens = tokens.take(tokens.lengths > 1)
    if not len(tokens.words):
        raise InputError(
            f"Topic {topic} has too little text in this input to split. Drop that edit."
        )
    counts = np.bincount(tokens.words, minlength=n_words)
    fits = []
    for seed, init in enumerate(["anchors", "random", "random"]):
        settings = SamplerSettings.of(
            {"topics": 2, "iterations": chosen.iterations, "seed": chosen.seed + seed, "init": init}
        )
        sampler = sampler_for(settings, shape_of_priors([Steer()] * 2, n_words), counts, tokens)
        engine = ThreadEngine([pack(0, tokens)])
        (state,) = deque(sampler.rounds(engine, sampler.start(engine)), maxlen=1)
        fits.append((round(state.trace[-1].log_likelihood or 0, 6), -seed, sampler.estimate(state)))
    estimate = max(fits, key=lambda fit: fit[:2])[2]
    weights = estimate.rows(np.arange(n_words)) * estimate.topic_mass
    return np.asarray(weights[:, estimate.shares.argmin()] / weights.sum(axis=1))
