"""Find the words of an input that are far commoner than they were in a model's training."""

from functools import partial

from ldaspark.corpus import encoding
from ldaspark.corpus.batches import Encoded, Tokenised
from ldaspark.execution.backend import Backend
from ldaspark.execution.counting import commonest, totals
from ldaspark.metrics.novelty import Surges, surging_words
from ldaspark.model.trained_model import TrainedModel
from ldaspark.steps.tokenise import TokenisedInput
from ldaspark.text import vocabulary

_MAX_WORDS = 20_000


def find_surges(backend: Backend, documents: TokenisedInput, model: TrainedModel) -> Surges:
    rules = model.rules
    shared = backend.broadcast(model)
    n_tokens = documents.summary.of("tokens")
    counts = documents.batches.map(lambda batch: vocabulary.word_counts(batch.tokens, rules))
    merge = partial(commonest, _MAX_WORDS, ["word"])
    found = (
        totals(counts, ["term", "word"])
        .map(lambda table: merge([surging_words(shared(), n_tokens, table)]))
        .reduce(merge)
    )
    words = found["word"].to_pylist()
    return Surges(words, found["weight"].to_numpy(), vocabulary.Encoder(rules, words))


def encode_with_surges(
    model: TrainedModel, surges: Surges | None, are_bags: bool, batch: Tokenised
) -> Encoded:
    encoded = encoding.encode(model.encoder, are_bags, batch)
    return encoded._replace(surging=surges.encoder(batch.tokens)[0]) if surges else encoded
