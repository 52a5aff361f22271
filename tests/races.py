"""Two runs that start together on one output."""

import threading
from concurrent.futures import ThreadPoolExecutor

from ldaspark import InputError
from ldaspark.storage.manifest import heading, manifest_of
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
                output.publish(heading("model") | {"run": name})
        except InputError as error:
            return str(error)

    with ThreadPoolExecutor(2) as pool:
        outcomes = dict(zip("xy", pool.map(run, "xy"), strict=True))
    winner = manifest_of(folder)["run"]
    assert [(folder / table).names() for table in "ab"] == [[winner]] * 2
    assert outcomes.pop(winner) is None
    (message,) = outcomes.values()
    assert "already exists" in message or "Another run" in message


def races(root, count=50):
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(race, (root / str(number) for number in range(count))))
