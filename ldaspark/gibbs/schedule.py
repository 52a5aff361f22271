"""What each sweep of a run is for: cooling, settling, or sampling."""

import logging
import math
from typing import NamedTuple

import numpy as np

from ldaspark.settings import SamplerSettings

log = logging.getLogger(__name__)


class Recipe(NamedTuple):
    """The defaults that depend on where a run starts. docs/method.md has the experiments."""

    iterations: int
    start_temperature: float
    end_temperature: float
    samples: int | None = None  # unless the sweeps are given; by default, a quarter of them
    momentum: float = 0.0  # the share of the counts' last change by which a snapshot runs ahead


COLD = Recipe(200, 0.3, 0.05)
WARM = Recipe(50, 0.1, 0.05)
_WARM_AND_LARGE = Recipe(20, 0.1, 0.05, samples=3)
INCREMENT = Recipe(30, 0.05, 0.05, samples=15)  # of new rows against carried counts
LABELLED = Recipe(40, 0.3, 0.1)
SHORT_TEXTS = Recipe(40, 0.3, 0.1)  # that have vectors, and start from their clusters
# Topics with many tokens settle sooner. Between these two points the numbers are interpolated.
_TOKENS_PER_TOPIC = 50_000, 200_000
_COLD_SWEEPS = {False: (200, 110), True: (130, 90)}  # without momentum, and with it
_COLD_SAMPLES = {False: (50, 10), True: (20, 10)}
_MOMENTUM = 0.95
_LARGE_CORPUS = 5_000_000  # tokens
_SWEEPS_WITHOUT_MOMENTUM = 3  # sweeps without momentum, before the samples

# A sample in which to find the topics. It is of the size that they need, unless that is too much.
_SAMPLE_TOKENS_PER_TOPIC = 90_000  # tokens
_SAMPLE_TOKENS = 9_000_000  # however few the topics, for the sake of the rarer words
_MIN_TOKENS_PER_TOPIC = 20_000
_MIN_SAMPLE = 4_000_000
MAX_SAMPLE_SHARE = 1 / 3  # of the corpus
# A sample that is little of its corpus lacks many of its words, and must go further to stand for it.
# Between these two shares the numbers below them are interpolated.
_TINY_AND_USUAL_SHARE = 1 / 16, 1 / 9
_SAMPLE_SWEEPS = 130, 65
_SETTLING = 3, 1
_RATIOS = 4, 1  # of β's temperature to α's, in the sweeps of all the documents
# Between these shares of the corpus in the sample, the sweeps of all the documents are interpolated.
_SMALL_AND_LARGE_SHARE = 1 / 8, 1 / 6
_FULL_SWEEPS = 18, 24

# Past this many topics, the grouped kernel weighs only those that a document uses.
MAX_DENSE_GROUPED_TOPICS = 256
# With such a K, the stages follow from the tokens that a topic has, between these four numbers.
_MANY_TOPICS_TOKENS = 20_000, 75_000, 300_000, 1_500_000
_MANY_TOPICS_SAMPLE_SWEEPS = 40, 40, 60, 130
_MANY_TOPICS_FULL_SWEEPS = 40, 16, 16, 18
_MANY_TOPICS_SETTLING = 3, 3, 1, 3
# A hotter β lets the words that the sample lacked find their topics.
_MANY_TOPICS_RATIOS = 4, 4, 1, 4


class SampleFirst(NamedTuple):
    """The two stages of a run that finds its topics in a sample, and then sweeps all the documents."""

    share: float  # of the corpus
    sweeps: int  # of the sample
    full_sweeps: int | None = None  # by default, they follow from the share that is drawn
    settling: int = 1  # of the full sweeps
    word_temperature_ratio: float | None = None  # of the full sweeps, if not the sample's


def choose_kernel(
    settings: SamplerSettings, n_tokens: int, mean_length: float, is_repetitive: bool
) -> str:
    """Return "grouped" or "exact". Up to 256 topics the grouped kernel holds K numbers for each document.

    Under it, copies of one text move together and empty whole topics, so it is not for those.
    """
    if settings.kernel:
        return settings.kernel
    is_large = not settings.iterations and n_tokens >= _LARGE_CORPUS
    is_too_wide = 128 + 8 * mean_length < settings.topics <= MAX_DENSE_GROUPED_TOPICS
    return "grouped" if is_large and not is_too_wide and not is_repetitive else "exact"


def has_momentum(settings: SamplerSettings, kernel: str) -> bool:
    """Over several sweeps there is none, since a shard's own changes could take counts below zero."""
    return kernel == "grouped" and settings.sweeps_per_merge == 1


def sample_first(
    settings: SamplerSettings, n_tokens: int, has_momentum: bool
) -> SampleFirst | None:
    """Plan the stages of a cold run, if it takes a sample. Many topics gain even by a thin one."""
    has_many_topics = has_momentum and settings.topics > MAX_DENSE_GROUPED_TOPICS
    if not has_tokens_to_spare(settings, n_tokens, may_be_thin=has_many_topics):
        return None
    wanted = max(_SAMPLE_TOKENS_PER_TOPIC * settings.topics, _SAMPLE_TOKENS)
    share = min(wanted / n_tokens, MAX_SAMPLE_SHARE)
    # Priors that are not learned stay in the model, which a hot β would blur.
    may_heat = settings.priors == "learned" and not settings.word_temperature_ratio

    def by_share(values: tuple[int, ...]) -> float:
        return float(np.interp(share, _TINY_AND_USUAL_SHARE, values))

    def by_tokens(values: tuple[int, ...]) -> float:
        return float(np.interp(n_tokens // settings.topics, _MANY_TOPICS_TOKENS, values))

    if has_many_topics:
        return SampleFirst(
            share,
            round(by_tokens(_MANY_TOPICS_SAMPLE_SWEEPS)),
            round(by_tokens(_MANY_TOPICS_FULL_SWEEPS)),
            round(by_tokens(_MANY_TOPICS_SETTLING)),
            round(by_tokens(_MANY_TOPICS_RATIOS), 1) if may_heat else None,
        )
    return SampleFirst(
        share,
        round(by_share(_SAMPLE_SWEEPS)),
        settling=round(by_share(_SETTLING)),
        word_temperature_ratio=round(by_share(_RATIOS), 1) if may_heat else None,
    )


def has_tokens_to_spare(
    settings: SamplerSettings, n_tokens: int, may_be_thin: bool = False
) -> bool:
    """Tell whether a part of the corpus can stand for it, in a run whose sweeps are left to us."""
    if settings.iterations or settings.samples or settings.stop_tolerance:
        return False
    least = 0 if may_be_thin else _MIN_TOKENS_PER_TOPIC * settings.topics
    return MAX_SAMPLE_SHARE * n_tokens >= max(least, _MIN_SAMPLE)


def cold_recipe(n_tokens: int, n_topics: int, has_momentum: bool = False) -> Recipe:
    """Return the recipe of a cold start, which is shorter where each topic has many tokens."""
    sweeps, samples = (
        round(float(np.interp(n_tokens // n_topics, _TOKENS_PER_TOPIC, ends[has_momentum])))
        for ends in (_COLD_SWEEPS, _COLD_SAMPLES)
    )
    return COLD._replace(iterations=sweeps, samples=samples, momentum=_MOMENTUM * has_momentum)


def warm_recipe(is_large: bool, has_momentum: bool) -> Recipe:
    """Return the recipe of a start from an earlier model, which in a large corpus stands for a sample."""
    if not is_large:
        return WARM
    return _WARM_AND_LARGE._replace(momentum=_MOMENTUM * has_momentum)


class Schedule(NamedTuple):
    """The phases of a run. It cools until sweep `cooling`, settles until `burn_in`, and then samples."""

    cooling: int
    burn_in: int
    samples: int
    start: float
    end: float
    step_factor: float | None
    kernel: str = "exact"  # or "grouped"
    momentum: float = 0.0
    word_temperature_ratio: float = 1.0
    first: int = 0  # the sweeps that a sample of the documents has had before this

    def of_a_sample(self, stages: SampleFirst) -> "Schedule":
        """Return the schedule of a sample, which only cools."""
        burn_in = stages.sweeps - 1
        return self._replace(cooling=burn_in, burn_in=burn_in, samples=1)

    def after_a_sample(self, stages: SampleFirst, share: float) -> "Schedule":
        """Return the schedule on which all the documents go on, after a sample with this share of them.

        Where the sample is much of the corpus, it may be thin, and more sweeps add little to the job.
        They stay at the last temperature for a while, since learned priors would hold rare words still.
        """
        done = self.iterations
        sweeps = stages.full_sweeps or round(
            float(np.interp(share, _SMALL_AND_LARGE_SHARE, _FULL_SWEEPS))
        )
        samples = sweeps // 4 - 1
        burn_in = done + sweeps - samples
        return self._replace(
            first=done,
            start=self.end,
            cooling=burn_in - stages.settling,
            burn_in=burn_in,
            samples=samples,
            word_temperature_ratio=stages.word_temperature_ratio or self.word_temperature_ratio,
        )

    def has_momentum_after(self, sweeps: int) -> bool:
        return (
            bool(self.momentum)
            and sweeps + (1 if self.first else _SWEEPS_WITHOUT_MOMENTUM) < self.burn_in
        )

    @property
    def iterations(self) -> int:
        return self.burn_in + self.samples

    def temperature(self, sweep: int) -> float:
        if sweep >= self.cooling:
            return self.end
        if self.step_factor is None:
            fall = (self.end / self.start) ** (sweep / self.cooling)
        else:
            levels = math.ceil(math.log(self.end / self.start, self.step_factor) - 1e-9)
            fall = self.step_factor ** (sweep * levels // self.cooling)
        # The last bits of a power differ between C libraries, and must not reach the sampler.
        return float(f"{self.start * fall:.7g}")


def plan(settings: SamplerSettings, recipe: Recipe, kernel: str = "exact") -> Schedule:
    usual = recipe.samples or recipe.iterations // 4
    iterations = settings.iterations or recipe.iterations + max((settings.samples or 0) - usual, 0)
    samples = settings.samples or (max(1, iterations // 4) if settings.iterations else usual)
    if settings.samples and iterations - samples < min(usual, samples // 2):
        log.warning(
            "--samples %d leaves a burn-in of %d sweeps, so the topics average over their start."
            " Raise --iterations, or drop it.",
            samples,
            iterations - samples,
        )
    start = settings.start_temperature
    end = settings.end_temperature
    end = end or min(recipe.end_temperature, start or math.inf)
    start = start or max(recipe.start_temperature, end)
    if settings.schedule == "constant" or settings.priors == "fixed":
        start = end
    burn_in = iterations - samples
    factor = settings.cooling_factor if settings.schedule == "stepped" else None
    cooling = round(burn_in * settings.cooling_share)
    ratio = settings.word_temperature_ratio or 1.0
    return Schedule(cooling, burn_in, samples, start, end, factor, kernel, recipe.momentum, ratio)
