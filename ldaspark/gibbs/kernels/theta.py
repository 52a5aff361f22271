"""Documents' topic mixtures, held as a few topics each, and what the tables need of them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.jit import inline, kernel
from ldaspark.arrays.offsets import starts_of
from ldaspark.gibbs.kernels import lanes
from ldaspark.gibbs.kernels.lanes import WIDTH

Floats = NDArray[np.float32]


class Mixtures(NamedTuple):
    """θ_dk is a mass over the document's total. A topic that is not listed has only the prior's."""

    starts: NDArray[np.int64]  # [documents] where each document's topics begin
    ends: NDArray[np.int64]  # [documents]
    topics: NDArray[np.uint16]  # [cells]
    masses: Floats  # [cells] n_dk + α_dk, with expected counts
    alpha: Floats  # [row] padded to whole vectors with zeros
    scales: Floats  # [documents] what α is multiplied by
    totals: NDArray[np.float64]  # [documents]
    n_topics: int

    @property
    def n_documents(self) -> int:
        return len(self.starts)

    def take(self, rows: NDArray[np.int64]) -> "Mixtures":
        """Return the mixtures of some documents, which share these cells."""
        return self._replace(
            starts=self.starts[rows],
            ends=self.ends[rows],
            scales=self.scales[rows],
            totals=self.totals[rows],
        )

    def dense(self) -> NDArray[np.float64]:
        """Return θ, with a row for each document and a column for each topic."""
        theta = np.empty((self.n_documents, self.n_topics))
        _fill_dense(self, np.empty_like(self.alpha), theta)
        return theta

    def largest(
        self, count: int, among: NDArray[np.bool_] | None = None
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Return each document's largest topics and their weights. Ties go to the lower position."""
        mask = np.zeros_like(self.alpha)
        mask[: self.n_topics] = True if among is None else among
        positions = np.zeros((self.n_documents, count), np.int64)
        weights = np.zeros((self.n_documents, count))
        _fill_largest(self, mask, np.empty_like(mask), positions, weights)
        return positions, weights

    def weight_in(self, positions: NDArray[np.int64]) -> NDArray[np.float64]:
        """Return each document's weight in these topics together."""
        weights = np.zeros(self.n_documents)
        if len(positions):
            _add_weights(self, positions, np.empty_like(self.alpha), weights)
        return weights

    def at_least(
        self, least: NDArray[np.float64]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
        """Return the row, position and weight of each cell that reaches its row's limit, in order."""
        room = int(np.minimum(1 / np.maximum(least, 1e-9) + 1, self.n_topics).sum())
        counts = np.zeros(self.n_documents, np.int64)
        positions = np.empty(room + self.n_documents, np.int64)
        weights = np.empty(len(positions))
        _fill_cells(self, least, np.empty_like(self.alpha), counts, positions, weights)
        found = slice(counts.sum())
        return np.repeat(np.arange(len(counts)), counts), positions[found], weights[found]


def mixtures_of(
    sizes: NDArray[np.int64],
    topics: NDArray[np.uint16],
    masses: Floats,
    alpha: Floats,
    scales: Floats,
    n_topics: int,
) -> Mixtures:
    """Return the mixtures of documents that each list so many of these cells in turn."""
    bounds = starts_of(sizes)
    totals = np.zeros(len(sizes))
    mixtures = Mixtures(bounds[:-1], bounds[1:], topics, masses, alpha, scales, totals, n_topics)
    _fill_totals(mixtures)
    return mixtures


@inline
def spell_out(mixtures: Mixtures, doc: int, row: Floats) -> None:
    """Write a document's masses of all topics into a row."""
    scale = lanes.splat(mixtures.scales[doc])
    for at in range(0, len(row), WIDTH):
        lanes.store(row, at, lanes.multiply(lanes.load(mixtures.alpha, at), scale))
    for cell in range(np.uint64(mixtures.starts[doc]), np.uint64(mixtures.ends[doc])):
        row[mixtures.topics[cell]] = mixtures.masses[cell]


@kernel
def _fill_totals(mixtures: Mixtures) -> None:
    last_scale = np.float32(-1)
    prior_total = 0.0
    for doc in range(len(mixtures.starts)):
        scale = mixtures.scales[doc]
        listed = 0.0
        listed_prior = 0.0
        for cell in range(np.uint64(mixtures.starts[doc]), np.uint64(mixtures.ends[doc])):
            listed += mixtures.masses[cell]
            listed_prior += mixtures.alpha[mixtures.topics[cell]] * scale
        if mixtures.ends[doc] - mixtures.starts[doc] < mixtures.n_topics:
            if scale != last_scale:  # Under learned priors, all documents have the same.
                last_scale = scale
                prior_total = 0.0
                for value in mixtures.alpha:
                    prior_total += value * scale
            listed += prior_total - listed_prior
        mixtures.totals[doc] = listed


@kernel
def _fill_dense(mixtures: Mixtures, row: Floats, theta: NDArray[np.float64]) -> None:
    for doc in range(len(theta)):
        spell_out(mixtures, doc, row)
        total = mixtures.totals[doc]
        for topic in range(theta.shape[1]):
            theta[doc, topic] = row[topic] / total


@kernel
def _fill_largest(
    mixtures: Mixtures,
    mask: Floats,
    row: Floats,
    positions: NDArray[np.int64],
    weights: NDArray[np.float64],
) -> None:
    for doc in range(len(positions)):
        spell_out(mixtures, doc, row)
        for rank in range(positions.shape[1]):
            greatest = lanes.splat(np.float32(0))
            for at in range(0, len(row), WIDTH):
                masses = lanes.multiply(lanes.load(row, at), lanes.load(mask, at))
                lanes.store(row, at, masses)
                greatest = lanes.maximum(greatest, masses)
            mass = lanes.largest(greatest)
            for at in range(0, len(row), WIDTH):
                found = lanes.at_least(row, at, mass)
                if found:
                    positions[doc, rank] = at + lanes.lowest_bit(found)
                    break
            weights[doc, rank] = mass / mixtures.totals[doc]
            row[positions[doc, rank]] = 0


@kernel
def _add_weights(
    mixtures: Mixtures, positions: NDArray[np.int64], row: Floats, weights: NDArray[np.float64]
) -> None:
    for doc in range(len(weights)):
        spell_out(mixtures, doc, row)
        for position in positions:
            weights[doc] += row[position] / mixtures.totals[doc]


@kernel
def _fill_cells(
    mixtures: Mixtures,
    least: NDArray[np.float64],
    row: Floats,
    counts: NDArray[np.int64],
    positions: NDArray[np.int64],
    weights: NDArray[np.float64],
) -> None:
    filled = 0
    for doc in range(len(counts)):
        spell_out(mixtures, doc, row)
        total = mixtures.totals[doc]
        nearly = np.float32(0.999 * least[doc] * total)  # Only the cells past it are divided.
        for at in range(0, len(row), WIDTH):
            found = lanes.at_least(row, at, nearly)
            while found:
                position = at + lanes.lowest_bit(found)
                found &= found - 1
                weight = row[position] / total
                if weight >= least[doc] and position < mixtures.n_topics:
                    positions[filled] = position
                    weights[filled] = weight
                    filled += 1
                    counts[doc] += 1


def rounded_sums(
    mixtures: Mixtures,
    lengths: NDArray[np.int64],
    groups: NDArray[np.int64],
    units: tuple[float, float],
) -> NDArray[np.int64]:
    """Return each group's sums of tokens, weights and squared weights, as [group, 3, K].

    Each term is first rounded to whole units, of which a token and a weight of 1 have so many.
    """
    sums = np.zeros((groups.max(initial=-1) + 1, 3, mixtures.n_topics), np.int64)
    order = np.argsort(groups, kind="stable")  # so that a group's sums stay in the cache
    row = np.empty_like(mixtures.alpha)
    _add_rounded(mixtures.take(order), lengths[order], groups[order], units, row, sums)
    return sums


@kernel
def _add_rounded(
    mixtures: Mixtures,
    lengths: NDArray[np.int64],
    groups: NDArray[np.int64],
    units: tuple[float, float],
    row: Floats,
    sums: NDArray[np.int64],
) -> None:
    token_unit, weight_unit = units
    for doc in range(len(groups)):
        spell_out(mixtures, doc, row)
        total = mixtures.totals[doc]
        length = np.float64(lengths[doc])
        tokens = sums[groups[doc], 0]
        weights = sums[groups[doc], 1]
        squares = sums[groups[doc], 2]
        for topic in range(len(tokens)):
            weight = row[topic] / total
            tokens[topic] += np.int64(np.rint(weight * length * token_unit))
            weights[topic] += np.int64(np.rint(weight * weight_unit))
            squares[topic] += np.int64(np.rint(weight * weight * weight_unit))
