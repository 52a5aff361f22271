"""How well a model fits some documents, beside how well it fitted those that it was trained on."""

import numpy as np

from ldaspark.arrays.documents import Documents
from ldaspark.corpus.batches import Encoded
from ldaspark.gibbs import fold_in
from ldaspark.metrics import perplexity
from ldaspark.metrics.measures import Tally
from ldaspark.metrics.novelty import surprises
from ldaspark.model.trained_model import TrainedModel
from ldaspark.storage.manifest import Fit

DOCUMENTS = 5000  # that are measured
_WORSE_PERPLEXITY = 3  # times training's, where a model has nothing else to go by


def sampling_stride(n_documents: int) -> int:
    return n_documents // DOCUMENTS + 1


def familiar_tokens(model: TrainedModel, documents: Documents) -> float:
    """Count the tokens that are no surprise, each in whole thousandths."""
    theta = fold_in.sparse_mixtures(model.estimate, documents)
    return float(np.rint(1000 * (1 - surprises(model, documents, theta))).sum() / 1000)


def familiarity(step: int, model: TrainedModel, batch: Encoded) -> Tally:
    """Tally, for one document in `step`, the tokens and the thousandths of them that are no surprise."""
    chosen = batch.metadata.keys % step == 0
    documents = batch.documents.take(chosen)
    familiar = round(1000 * familiar_tokens(model, documents))
    tokens = len(documents.words) + batch.n_unknown[chosen].sum()
    return {"familiar": np.array([1000 * tokens, familiar], np.int64)}


def tally(step: int, model: TrainedModel, batch: Encoded) -> Tally:
    chosen = batch.metadata.keys % step == 0
    evidence = batch.metadata.evidence.take(chosen)
    completion = perplexity.completion(model.estimate, batch.documents.take(chosen), evidence)
    return familiarity(step, model, batch) | {"completion": completion}


def familiarity_in(counts: Tally) -> float | None:
    tokens, familiar = counts["familiar"].tolist()
    return familiar / tokens if tokens else None


def fit_of(model: TrainedModel, counts: Tally) -> Fit:
    """Return the manifest's `fit`, from the sums of `tally` and of the batches' accounts."""
    then = model.metadata.measures
    perplexity_now = perplexity.perplexity(np.asarray(counts["completion"]))
    perplexity_ratio = _ratio(perplexity_now, then.perplexity)
    familiarity_ratio = _ratio(familiarity_in(counts), then.familiarity)
    if familiarity_ratio is None:
        is_poor = (perplexity_ratio or 0) > _WORSE_PERPLEXITY
    else:
        is_poor = familiarity_ratio < 0.5
    return Fit(
        perplexity=perplexity_now,
        perplexity_ratio=perplexity_ratio,
        unknown_share=_unknown_share(counts["known_tokens"], counts["unknown_tokens"]),
        unknown_share_in_training=_unknown_share(then.known_tokens, then.unknown_tokens),
        familiarity_ratio=familiarity_ratio,
        is_poor=is_poor,
    )


def _ratio(now: float | None, before: float | None) -> float | None:
    return now / before if now is not None and before else None


def _unknown_share(known: int, unknown: int) -> float | None:
    return unknown / (known + unknown) if known + unknown else None
