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

    def summed(self, targets: NDArray[np.int64], n_targets: int) -> "Mixtures":
        """Return the mixtures over some groups of topics. A topic whose target is −1 is in none.

        They list only the groups that have more than the prior's mass, one document after another.
        """
        alpha = np.bincount(targets + 1, self.alpha[: self.n_topics], lanes.padded(n_targets) + 1)
        room = int(np.minimum(self.ends - self.starts, n_targets).sum())
        summed = self._replace(
            starts=np.empty_like(self.starts),
            ends=np.empty_like(self.ends),
            topics=np.empty(room, np.uint16),
            masses=np.empty(room, np.float32),
            alpha=alpha[1:].astype(np.float32),
            n_topics=n_targets,
        )
        _fill_summed(self, targets, np.zeros_like(summed.alpha), summed)
        filled = slice(summed.ends.max(initial=0))
        return summed._replace(topics=summed.topics[filled], masses=summed.masses[filled])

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


@kernel
def _fill_summed(
    mixtures: Mixtures, targets: NDArray[np.int64], row: Floats, summed: Mixtures
) -> None:
    filled = 0
    for doc in range(len(mixtures.starts)):
        scale = mixtures.scales[doc]
        summed.starts[doc] = filled
        for cell in range(np.uint64(mixtures.starts[doc]), np.uint64(mixtures.ends[doc])):
            topic = mixtures.topics[cell]
            count = mixtures.masses[cell] - mixtures.alpha[topic] * scale
            target = targets[topic]
            if count > 0 and target >= 0:
                if row[target] == 0:
                    summed.topics[filled] = target
                    filled += 1
                row[target] += count
        summed.ends[doc] = filled
        for cell in range(summed.starts[doc], filled):
            own = summed.topics[cell]
            summed.masses[cell] = row[own] + summed.alpha[own] * scale
            row[own] = 0
