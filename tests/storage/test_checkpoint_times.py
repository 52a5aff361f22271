"""When a checkpoint is due, on a clock that the test moves."""

from types import SimpleNamespace

import planted
import pytest

from ldaspark.execution.recovery import Recovery
from ldaspark.gibbs.threads import ThreadEngine
from ldaspark.storage import checkpoints
from ldaspark.storage.location import LocalLocation

SAMPLER, SHARDS = planted.sampler_and_shards(
    planted.encode(planted.texts())[1], 48, topics=5, iterations=12, shards=1
)


@pytest.fixture
def state():
    engine = ThreadEngine(SHARDS)
    first = next(SAMPLER.rounds(engine, SAMPLER.start(engine)))
    return first._replace(trace=(first.trace[0]._replace(seconds=0.1),))


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(checkpoints, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    return clock


def seconds_until_due(kept, state, clock):
    began = clock.now
    while not kept.due(state):
        clock.now += 1
    return clock.now - began


@pytest.mark.parametrize(("is_a_cluster", "seconds"), [(False, 26), (True, 8)])
def test_the_first_comes_sooner_on_a_cluster(tmp_path, state, clock, is_a_cluster, seconds):
    kept = checkpoints.Checkpoints(LocalLocation(tmp_path), None)
    Recovery(SimpleNamespace(may_lose_executors=is_a_cluster), kept)
    assert seconds_until_due(kept, state, clock) == seconds


def test_one_slow_checkpoint_does_not_put_off_the_next_but_two_do(tmp_path, state, clock):
    kept = checkpoints.Checkpoints(LocalLocation(tmp_path), None)
    waits = []
    for cost in (1, 4, 4):
        with kept.saving(state):
            clock.now += cost
        waits.append(seconds_until_due(kept, state, clock))
    assert waits == [26, 26, 101]


def test_a_samples_quick_checkpoints_do_not_set_the_pace_for_all_the_documents(
    tmp_path, state, clock
):
    kept = checkpoints.Checkpoints(LocalLocation(tmp_path), None)
    of_all = state._replace(schedule=state.schedule._replace(first=1))
    for saved, cost in ((state, 1), (of_all, 20)):
        with kept.saving(saved):
            clock.now += cost
    assert seconds_until_due(kept, of_all, clock) == 501
    assert kept.seconds == 21
