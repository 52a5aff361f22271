import os
import pickle
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import planted
import pytest
from scipy import optimize, stats

from ldaspark.errors import DriftError
from ldaspark.gibbs import fold_in, learning
from ldaspark.gibbs.kernels import dense, grouped, sparse
from ldaspark.gibbs.kernels.counts import add, from_cells
from ldaspark.gibbs.kernels.momentum import run_ahead
from ldaspark.gibbs.kernels.tally import doc_histogram
from ldaspark.gibbs.priors import Steer, annealed, shape_of_priors
from ldaspark.gibbs.schedule import COLD, choose_kernel, cold_recipe, has_momentum, plan
from ldaspark.gibbs.step import kernel_for
from ldaspark.gibbs.threads import ThreadEngine
from ldaspark.gibbs.transposing import pack
from ldaspark.settings import SamplerSettings

VOCABULARY, DOCS = planted.encode(planted.texts())


def run(docs=DOCS, threads=2, steers=None, **values):
    sampler, shards = planted.sampler_and_shards(docs, len(VOCABULARY), steers, **values)
    engine = ThreadEngine(shards, threads)
    return sampler, engine, planted.finish(sampler, engine)


def test_priors_match_the_worked_case():
    priors = annealed(shape_of_priors([Steer(5), Steer(3), Steer(2)], 50), 1000, 0.2, 0.2)
    assert priors.beta == pytest.approx([2, 1.2, 0.8])
    assert priors.doc_scales(np.array([40])) * priors.alpha == pytest.approx([4, 2.4, 1.6])


def test_steered_priors_sum_to_their_totals():
    priors = annealed(shape_of_priors([Steer(1, [3, 4], 0.4, [7]), Steer(1)], 10), 100, 0.2, 0.2)
    beta = np.array([priors.word_beta(word) for word in range(10)])
    assert beta.sum(axis=0) == pytest.approx([10, 10])
    assert beta[[3, 0, 7], 0] == pytest.approx([2, 6 / 7, 0], abs=1e-9)


def test_kuzmenkos_preset_is_his_schedule():
    preset = tomllib.loads((Path(__file__).parents[2] / "conf/kuzmenko.toml").read_text())
    schedule = plan(SamplerSettings.of(preset | {"topics": 2}), COLD)
    expected = [0.75 ** (sweep // 10) for sweep in range(90)] + [0.1] * 100
    assert [schedule.temperature(sweep) for sweep in range(schedule.iterations)] == pytest.approx(
        expected
    )
    assert schedule.samples == 100


@pytest.mark.parametrize("kind", ["geometric", "stepped", "constant"])
@pytest.mark.parametrize("iterations", [1, 2, 37])
def test_a_schedule_fits_its_sweeps_and_samples_at_the_target(kind, iterations):
    _, _, state = run(
        topics=3, schedule=kind, iterations=iterations, priors="annealed", end_temperature=0.02
    )
    temperatures = [row.temperature for row in state.trace]
    assert len(temperatures) == iterations
    assert temperatures == sorted(temperatures, reverse=True)
    assert set(temperatures[-state.samples :]) == {0.02}
    assert state.trace[-1].log_likelihood < 0


@pytest.mark.parametrize(("topics", "sweeps_per_merge"), [(5, 1), (5, 4), (700, 1), (10_000, 2)])
def test_merged_counts_equal_a_recount(topics, sweeps_per_merge):
    _, engine, state = run(topics=topics, iterations=9, shards=5, sweeps_per_merge=sweeps_per_merge)
    table = np.zeros((len(VOCABULARY), topics), np.int64)
    for shard in engine.shards:
        np.add.at(table, (shard.token_words(), shard.topics), 1)
    assert state.sweeps == 9
    assert np.array_equal(planted.dense(state.counts, topics), table)


def test_drifted_counts_are_caught():
    sampler, engine, state = run(topics=3, iterations=2)
    sampler.check(engine, state)
    state.counts.values[0] += 1
    with pytest.raises(DriftError):
        sampler.check(engine, state)


def test_counts_past_32_bits_merge_and_travel():
    big = from_cells(np.array([0, 1]), np.array([2, 0]), np.array([2**31 - 1, 5]), 2)
    delta = from_cells(np.array([0, 1]), np.array([2, 0]), np.array([2**32, -5]), 2)
    total = pickle.loads(pickle.dumps(add([big, big, pickle.loads(pickle.dumps(delta))], 3)))
    assert planted.dense(total, 3).tolist() == [[0, 0, 2**33 - 2], [5, 0, 0]]
    assert total.totals(3).tolist() == [5, 0, 2**33 - 2]


@pytest.mark.parametrize("values", [[127, -128], [128, -1], [255], [256], [-129, 1]])
def test_narrow_types_lose_nothing(values):
    table = from_cells(np.arange(len(values)), np.full(len(values), 300), np.array(values), 4)
    assert pickle.loads(pickle.dumps(table)).equals(table)


def test_a_long_table_travels_small_and_whole():
    values = np.random.default_rng(0).zipf(2, 3_000_000)
    values[[5, -1]] = 2**40, -300
    table = from_cells(*np.divmod(np.arange(len(values)), 1000), values, 3000)
    data = pickle.dumps(table)
    assert len(data) < 3.2 * len(values)
    assert pickle.loads(data).equals(table)


def test_grouping_of_shards_does_not_matter_but_the_seed_does():
    one, three, other = (
        run(threads=threads, topics=6, iterations=20, shards=5, seed=seed)[2]
        for threads, seed in [(1, 0), (3, 0), (3, 1)]
    )
    assert one.count_sums.equals(three.count_sums)
    assert [row[:3] for row in one.trace] == [row[:3] for row in three.trace]
    assert not one.count_sums.equals(other.count_sums)


@pytest.mark.slow
def test_a_generic_cpu_gives_the_same_bits():
    simd = np.show_config("dicts")["SIMD Extensions"]
    script = (
        "import hashlib, planted\n"
        "for k, kernel in [(20, None), (600, None), (20, 'grouped'), (600, 'grouped')]:\n"
        "    model = planted.train(planted.texts(), topics=k, iterations=20, shards=2, init='anchors',"
        " kernel=kernel)\n"
        "    both = model.topic_word.tobytes() + model.infer(planted.texts(9, seed=1)).tobytes()\n"
        "    print(hashlib.sha256(both).hexdigest())"
    )
    options = {"cwd": Path(__file__).parents[1], "stdout": subprocess.PIPE}
    runs = [
        subprocess.Popen([sys.executable, "-c", script], env=os.environ | cpu, **options)
        for cpu in (
            {},
            {
                "NUMBA_CPU_NAME": "generic",
                "NPY_DISABLE_CPU_FEATURES": " ".join(simd.get("found", [])),
            },
        )
    ]
    native, generic = (each.communicate()[0].split() for each in runs)
    assert len(native) == 4
    assert native == generic


@pytest.mark.parametrize("shards", [1, 16])
@pytest.mark.parametrize("priors", ["learned", "annealed", "fixed"])
def test_planted_topics_are_recovered(shards, priors):
    model = planted.train(planted.texts(), topics=4, shards=shards, priors=priors)
    assert set(planted.themes_of(model)) == set(planted.FOUR)
    assert model.topic_word.sum(axis=1) == pytest.approx(1)


def test_priority_words_choose_topics_and_excluded_ones_stay_out():
    ids = {name: [VOCABULARY.index(w) for w in planted.WORDS[name][:3]] for name in planted.FOUR}
    steers = [Steer(1, ids[name], 0.3) for name in planted.FOUR]
    assert planted.themes_of(planted.train(planted.texts(), steers, topics=4)) == list(planted.FOUR)
    plum = VOCABULARY.index("plum")
    steers[0] = steers[0]._replace(excluded=[plum])
    model = planted.train(planted.texts(), steers, topics=4)
    assert model.topic_word[0, plum] < 1e-10
    priors = model.estimate.priors
    assert not priors.by_length
    assert priors.word_beta(ids["sea"][0])[3] == pytest.approx(0.1 * priors.beta_totals[3])


def test_phi_is_the_average_of_the_samples():
    sampler, shards = planted.sampler_and_shards(DOCS, 48, topics=4, iterations=12, samples=5)
    engine = ThreadEngine(shards)
    states = list(sampler.rounds(engine, sampler.start(engine)))
    estimate = sampler.estimate(states[-1])
    mass = (
        np.mean([planted.dense(state.counts, 4) for state in states[-5:]], axis=0)
        + estimate.priors.beta
    )
    assert estimate.rows(np.arange(48)) == pytest.approx(mass / mass.sum(axis=0))


def test_a_flat_likelihood_ends_the_burn_in():
    values = {"topics": 4, "iterations": 400, "samples": 10, "cooling_share": 0.1}
    stopped = run(**values, stop_tolerance=0.02)[2]
    assert stopped.sweeps < 150
    assert stopped.samples == 10
    assert run(**values)[2].sweeps == 400


def test_minkas_update_finds_the_maximum_likelihood():
    random = np.random.default_rng(0)
    table = np.array(
        [
            random.multinomial(n, random.dirichlet([2, 0.5, 0.1]))
            for n in random.integers(5, 60, 800)
        ]
    )
    counts = from_cells(*np.nonzero(table), table[table > 0], len(table))
    histogram = doc_histogram(counts, table.sum(axis=1), 3)
    alpha = np.ones(3)
    for _ in range(30):
        alpha = learning.fit_alpha(alpha, histogram)
    best = optimize.minimize(
        lambda log: (
            -stats.dirichlet_multinomial.logpmf(table, np.exp(log), table.sum(axis=1)).sum()
        ),
        np.zeros(3),
    )
    assert alpha == pytest.approx(np.exp(best.x), rel=1e-3)


def test_the_kernel_follows_k_and_document_length():
    def kernel(documents, length, topics):
        return kernel_for(pack(0, planted.documents([[0] * length] * documents)), topics)

    assert kernel(1, 50, 100) == kernel(20, 6000, 20) == dense
    assert kernel(1, 50, 1000) == kernel(3, 6000, 20) == kernel(20, 70_000, 20) == sparse


def test_a_document_of_a_million_tokens_among_short_ones():
    giant = np.random.default_rng(0).integers(12, size=1_000_000).tolist()
    sampler, engine, state = run([*DOCS, giant], topics=4, iterations=5, shards=2)
    sampler.check(engine, state)
    assert state.counts.values.sum() == sampler.n_tokens


def test_a_large_corpus_gets_fewer_and_grouped_sweeps_unless_they_are_given():
    def schedule(n_tokens, n_topics, **given):
        settings = SamplerSettings.of({"topics": n_topics} | given)
        kernel = choose_kernel(settings, n_tokens, mean_length=100, is_repetitive=False)
        runs_ahead = has_momentum(settings, kernel)
        return plan(settings, cold_recipe(n_tokens, n_topics, runs_ahead), kernel)

    sizes = [(2_300_000, 100), (15_000_000, 500), (15_000_000, 100), (10**9, 100), (10**9, 1000)]
    schedules = [schedule(*size) for size in sizes]
    assert [each.iterations for each in schedules] == [200, 130, 103, 90, 90]
    assert [each.kernel for each in schedules] == ["exact", *["grouped"] * 4]
    assert schedule(10**9, 100, iterations=200) == schedule(1000, 100)


def test_momentum_moves_each_cell_on_and_keeps_it_above_zero():
    now = np.array([[10, 0, 3, 2], [0, 0, 0, 0], [0, 7, 0, 4]])
    before = np.array([[6, 5, 0, 20], [1, 0, 0, 0], [3, 7, 0, 8]])
    tables = [from_cells(*np.nonzero(each), each[each > 0], 3) for each in (now, before)]
    ahead = planted.dense(run_ahead(*tables, 0.5, threads=2), 4)
    assert ahead.tolist() == [[12, 0, 4, 1], [0, 0, 0, 0], [0, 7, 0, 2]]


def test_snapshots_run_ahead_of_the_counts_until_three_sweeps_before_the_samples():
    class Watching(ThreadEngine):
        def run(self, task):
            self.task = task
            return super().run(task)

    settings = {"topics": 4, "kernel": "grouped", "iterations": 12, "samples": 2}
    sampler, shards = planted.sampler_and_shards(DOCS, len(VOCABULARY), **settings)
    engine = Watching(shards)
    before = sampler.start(engine)
    ran_ahead = []
    for state in sampler.rounds(engine, before):
        ran_ahead.append(not engine.task.counts.equals(before.counts))
        before = state
    assert ran_ahead == [False] + [True] * 6 + [False] * 5


@pytest.mark.parametrize("kernel", ["exact", "grouped"])
def test_a_draw_that_falls_in_an_excluded_cell_never_stands(kernel, monkeypatch):
    """Rounding does this too seldom for a small corpus, so here every seventh draw goes astray."""

    def astray(draw):
        def wrapped(*arguments, **options):
            topics = draw(*arguments, **options)
            topics[::7] = 0
            return topics

        return wrapped

    for module, name in [(dense, "sweep"), (grouped, "sweep"), (fold_in, "draw_topics")]:
        monkeypatch.setattr(module, name, astray(getattr(module, name)))
    steers = [Steer(excluded={0, 5}), Steer(), Steer(), Steer()]
    model = planted.train(
        planted.texts(), steers, topics=4, iterations=6, kernel=kernel, init="anchors"
    )
    counts = planted.dense(model.estimate.count_sums, 4)
    assert (counts[[0, 5], 0].sum(), counts[:, 0].astype(bool).sum()) == (0, len(counts) - 2)


def test_momentum_is_off_when_a_round_has_several_sweeps():
    docs = planted.encode(planted.texts())[1]
    schedules = [
        planted.sampler_and_shards(docs, 48, topics=4, kernel="grouped", sweeps_per_merge=count)[
            0
        ].schedule
        for count in (1, 3)
    ]
    assert [bool(each.momentum) for each in schedules] == [True, False]
    assert schedules[1].iterations > schedules[0].iterations
