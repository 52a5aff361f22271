"""The manual's nightly command for a month, with all that befalls a root of runs among the nights.

python scripts/benchmarks/month.py CORPUS.parquet WRONG.parquet FOLDER [--spark-submit]

Both files have the columns `id`, `text` and `label`. The first half of the corpus is the first night, and
the rest comes in thirty more. It fails unless every row is counted exactly once, and prints a digest that
must be the same with Spark and without it.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

import ldaspark

JOBS = Path(__file__).parents[2] / "jobs"
DAYS = pd.date_range("2026-11-01", periods=32).strftime("%Y-%m-%d").tolist()
EMPTY_DAY = 6
SECRET = "Wilhelmina"


def month_of(corpus: pd.DataFrame) -> pd.DataFrame:
    """Give the rows dates and desks, and labels to a fifth of those in the three commonest categories."""
    days = [day for day in range(1, 32) if day != EMPTY_DAY]
    half = len(corpus) // 2
    numbers = np.append(np.zeros(half, int), np.repeat(days, -(-(len(corpus) - half) // 30)))
    rows = pd.DataFrame({"id": "ticket-" + corpus.id.astype(str) + ".", "text": corpus.text})
    rows["created"] = np.array(DAYS)[numbers[: len(rows)]]
    rows["desk"] = rows.index % 4
    common = corpus.label.value_counts().index
    is_filed = corpus.label.isin(common[:3]) | (
        (corpus.label == common[3]) & (rows.created > DAYS[15])
    )
    rows["label"] = corpus.label.astype(str).where(is_filed & (rows.index % 5 == 0))
    rows.loc[:5, "text"] += f" Yours, {SECRET}"
    rows.loc[:5, "desk"] = 4711
    return rows


class Root:
    def __init__(self, folder: Path, through_spark: bool) -> None:
        self.folder = folder
        self.path = folder / "runs"
        self.through_spark = through_spark
        self.kills = 0
        self.statuses: dict[str, pd.DataFrame] = {}  # of each night's rows, which outlast its run

    def line(self, command: str, *flags: object) -> list[str]:
        job = JOBS / f"{command}.py"
        is_submitted = self.through_spark and job.exists()
        start = (
            ["spark-submit", "--master", "local[2]", job] if is_submitted else ["ldaspark", command]
        )
        return list(map(str, [*start, *flags]))

    def night(self, day: int, rows: pd.DataFrame, *flags: str) -> list[str]:
        rows.to_parquet(file := self.folder / f"{DAYS[day]}.parquet")
        return self.line(
            *(
                "train",
                "--input",
                file,
                "--topics",
                20,
                "--date-column",
                "created",
                "--period",
                "week",
            ),
            *(
                "--output",
                self.path,
                "--run",
                DAYS[day],
                "--previous",
                self.path,
                "--keep-runs",
                30,
            ),
            *("--incremental", "--half-life", 90, "--max-new-topics", 2),
            *("--status-file", self.folder / "status.json", "--keep-columns", "text"),
            *("--label-column", "label", "--group-column", "desk", *flags),
        )

    def run(self, line: list[str], exit_code: int = 0) -> None:
        with open(self.folder / "log.txt", "a") as log:
            ended = subprocess.run(line, stdout=log, stderr=log)
        assert ended.returncode == exit_code, line

    def kill(self, line: list[str], when: Callable[[], bool] | None = None) -> None:
        """Start a command and kill it, by default as soon as it has committed its change."""
        with open(self.folder / "log.txt", "a") as log:
            process = subprocess.Popen(line, stdout=log, stderr=log, start_new_session=True)
        while process.poll() is None and not (when or (self.path / "_ldaspark/plan.json").exists)():
            time.sleep(0.0001)
        assert process.poll() is None, f"It ended before it was killed: {line}"
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        self.kills += 1
        ldaspark.load(self.path)

    def note_statuses(self) -> None:
        for run in (self.path / day for day in DAYS):
            if (run / "manifest.json").exists():
                table = pd.read_parquet(run / "doc_topics", columns=["doc_id", "status"])
                self.statuses[run.name] = table

    def is_staging(self) -> bool:
        return any(self.path.glob("_ldaspark/staged-*"))

    def file(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name


def live(root: Root, rows: pd.DataFrame, wrong: pd.DataFrame) -> None:
    path = root.path
    for day, date in enumerate(DAYS):
        own = rows[rows.created == date]
        if (
            day % 7 == 3
        ):  # An export that reaches back into yesterday, and has a gap among its desks.
            own = pd.concat([rows[rows.created == DAYS[day - 1]][-25:], own])
            own = own.assign(desk=own.desk.where(own.index != own.index[-1]))
        if day == 4:
            root.kill(root.night(day, own), root.is_staging)
        if day == 12:
            root.run(root.night(day, wrong.assign(created=date)), exit_code=3)
        if day == 20:  # The wrong table is forced through, and then taken back.
            root.run(root.night(day, wrong.assign(created=date), "--max-retired-share", "1"))
            root.kill(rollback := root.line("rollback", "--model", path))
            root.run(rollback)
        if day == 8:  # The scheduler does not repeat this one.
            root.kill(root.night(day, own))
            continue
        root.run(root.night(day, own, *["--overwrite"] * (day == 20)))
        root.note_statuses()

        if day == 10:
            names = root.file("names.csv", "topic,name\n5,First name\n")
            root.kill(root.line("name", "--model", path, "--names", names))
        if day == 14:
            edits = root.file("edits.toml", 'merge = [[0, 1]]\nsplit = [6]\n[names]\n0 = "Both"\n')
            flags = (
                "--input",
                root.folder / f"{DAYS[0]}.parquet",
                "--edits",
                edits,
                "--run",
                "edits",
            )
            root.kill(refine := root.line("refine", "--model", path, "--output", path, *flags))
            root.run(refine)
        if day == 17:
            names = root.file("names.csv", "topic,name\n7,Second name\n")
            root.run(root.line("name", "--model", path, "--names", names))
            root.run(root.night(day, own, "--overwrite"))
            root.run(root.night(day, own[1:]), exit_code=2)
        if day == 30:  # By now the first night's run is deleted.
            ids = root.file("ids.txt", "\n".join(rows.id[:6]))
            root.kill(root.line("forget", path, "--ids", ids))


def check(root: Root, rows: pd.DataFrame) -> None:
    model = ldaspark.load(root.path)
    weeks = model.table("topics_over_time").to_pandas()
    counted = weeks.drop_duplicates("period").set_index("period").documents
    reported = pd.concat(root.statuses.values())
    print(reported.status.value_counts().to_dict())
    reported = reported[reported.status != "already_learned"]
    assert sorted(reported.doc_id) == sorted(rows.id)
    scored = rows[rows.id.isin(reported.doc_id[reported.status == "ok"])]
    week_of = pd.to_datetime(scored.created).dt.to_period("W").dt.start_time.dt.date
    assert counted.to_dict() == week_of.value_counts().to_dict()
    assert np.allclose(weeks.groupby("period").share.sum(), 1)
    assert {"First name", "Second name", "Both"} <= set(model.names)
    assert 1 not in model.topic_ids
    assert not (root.path / DAYS[0]).exists()
    assert 4711 not in model.table("topics_by_group")["group"].to_pylist()
    for file in filter(Path.is_file, root.path.rglob("*")):
        content = (
            pq.ParquetFile(file).read().to_pydict()
            if file.suffix == ".parquet"
            else file.read_bytes()
        )
        assert SECRET.lower() not in str(content).lower(), file
    print(f"{model.digest}: {model.n_topics} topics, {model.manifest['next_topic_id']} ids ever")
    completed = (root.folder / "log.txt").read_text().count("Completing an interrupted")
    print(f"{root.kills} kills, after {completed} of which the next command completed the change")


if __name__ == "__main__":
    corpus, other, folder = map(Path, sys.argv[1:4])
    folder.mkdir(parents=True)
    rows = month_of(pd.read_parquet(corpus))
    wrong = month_of(pd.read_parquet(other))[-300:].assign(label=None)
    root = Root(folder, "--spark-submit" in sys.argv)
    live(root, rows, wrong)
    check(root, rows)
