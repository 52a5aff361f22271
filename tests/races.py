"""Two runs that start together on one output."""

import threading
from concurrent.futures import ThreadPoolExecutor

from ldaspark import InputError
from ldaspark.storage.manifest import ModelManifest, ScoresManifest, manifest_of
from ldaspark.storage.output import claimed


def race(folder):
    """The output must end as one run's whole, and the other must have been told why it stopped."""
    start = threading.Barrier(2)

    def run(name):
        start.wait()
        try:
            with claimed(folder, "model", overwrite=False) as output:
                with output.staging() as staged:
                    for table in "ab":
                        (staged / table / name).write(b"rows")
                output.publish(ModelManifest(previous_run=name))
        except InputError as error:
            return str(error)

    with ThreadPoolExecutor(2) as pool:
        outcomes = dict(zip("xy", pool.map(run, "xy"), strict=True))
    winner = manifest_of(folder).previous_run
    assert [(folder / table).names() for table in "ab"] == [[winner]] * 2
    assert outcomes.pop(winner) is None
    (message,) = outcomes.values()
    assert "already exists" in message or "Another run" in message


def races(root, count=50):
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(race, (root / str(number) for number in range(count))))


def backfill(folder, days=8):
    """Runs that each write a partition of their own must all succeed."""
    staged_all = threading.Barrier(days, timeout=120)

    def run(day):
        partition = f"day={day}"
        with claimed(folder, "scores", overwrite=False, partition=partition) as output:
            with output.staging() as staged:
                for table in "abc":
                    (staged / table / partition / "part").write(b"rows")
            staged_all.wait()
            output.publish(ScoresManifest())

    with ThreadPoolExecutor(days) as pool:
        list(pool.map(run, range(days)))
    for table in "abc":
        parts = [(folder / table / day).names() for day in (folder / table).names()]
        assert parts == [["part"]] * days
