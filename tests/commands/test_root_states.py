"""Sequences of commands over a root, with kills, against a plain model of what must be true.

A command that is killed has happened or has not, so the model is a list of the possible states.
"""

import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import kills
import pandas as pd
import planted
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

import ldaspark
from ldaspark.backends.choice import backend_for
from ldaspark.commands.name import name_topics

KEPT_RUNS = 4
NIGHTLY = {
    **{"topics": 4, "incremental": True, "keep_runs": KEPT_RUNS, "iterations": 8},
    **{"date_column": "day", "period": "day", "group_column": "desk", "keep_columns": "text"},
    **{"min_doc_count": 2},
}
# When the command is killed, as a share of its changes to the disk, and whether it is then repeated.
KILLS = st.none() | st.tuples(st.integers(0, 99).map(lambda n: 1 - (n / 100) ** 2), st.booleans())


def date(day):
    return str(pd.Timestamp("2026-03-01") + pd.Timedelta(days=day))[:10]


def secret(day):
    return f"wilhelmina{chr(97 + day // 26)}{chr(97 + day % 26)}"


def rows_of(day, has_a_gap=False):
    """Forty rows. The first two are of a person who has a word and a desk to herself."""
    rows = pd.DataFrame({"text": planted.texts(40, seed=day), "day": date(day)})
    rows["id"] = [f"ticket-{day}-{number}." for number in range(40)]
    rows["desk"] = [1000 + day] * 2 + [1, 2] * 19
    rows.loc[:1, "text"] += f" {secret(day)}"
    return rows.assign(desk=rows.desk.where(rows.index != 39)) if has_a_gap else rows


class Run(NamedTuple):
    name: str
    documents: dict  # by date
    people: frozenset  # the days of those whose rows it has learned
    names: dict  # that people gave, by id
    ids: frozenset
    day: int | None = None  # of its own rows


class State(NamedTuple):
    runs: tuple = ()  # that are kept and not withdrawn
    forgotten: frozenset = frozenset()
    is_rolling_back: bool = False

    def with_run(self, run):
        if run.name in [each.name for each in self.runs]:
            return self
        return State((*self.runs, run)[-KEPT_RUNS:], self.forgotten)

    def with_latest(self, **changes):
        return self._replace(runs=(*self.runs[:-1], self.runs[-1]._replace(**changes)))

    def as_seen(self):
        run = self.runs[-1]
        people = run.people - self.forgotten
        return run.name, run.ids, run.names, people, run.documents, people


def seen_in(root, with_tables=True):
    """What a reader finds: the run, its ids, its given names, whose words it has, and its tables."""
    model = ldaspark.load(root)
    names = {
        topic: name
        for topic, name in zip(model.topic_ids, model.names, strict=True)
        if name.startswith("Name")
    }
    words = frozenset(day for day in range(100) if secret(day) in model.vocabulary)
    seen = model.manifest["settings"]["run"], frozenset(model.topic_ids), names, words
    if not with_tables:
        return seen
    shares = model.table("topics_over_time").to_pandas()
    assert shares.groupby("period").share.sum().tolist() == pytest.approx(
        [1] * shares.period.nunique()
    )
    assert {row.topic: row.name for row in shares.itertuples() if row.topic in names} == names
    documents = {str(row.period)[:10]: row.documents for row in shares.itertuples()}
    desks = model.table("topics_by_group").to_pandas().dropna(subset="group").group
    return *seen, documents, frozenset(int(desk) - 1000 for desk in desks if desk >= 1000)


class RootOfRuns(RuleBasedStateMachine):
    changes_by_command = {}  # noqa: RUF012
    events = Counter()  # noqa: RUF012

    @initialize()
    def first_night(self):
        self.folder = Path(tempfile.mkdtemp())
        self.root = self.folder / "runs"
        self.day = self.serial = 0
        self.inputs = {0: rows_of(0)}
        model = self.train(self.root, 0, self.inputs[0])
        self.themes = dict(zip(model.topic_ids, planted.themes_of(model), strict=True))
        run = Run(date(0), {date(0): 40}, frozenset([0]), {}, frozenset(range(4)), 0)
        self.states = [State((run,))]
        self.night(overlaps=False, has_a_gap=False, kill=None)

    def teardown(self):
        shutil.rmtree(self.folder)

    def train(self, root, day, rows, **more):
        return ldaspark.train(None, rows, root, run=date(day), previous=root, **NIGHTLY | more)

    def do(self, kind, command, after, kill):
        """Run a command, which takes a root, and take each possible state to the one `after` it."""
        if kill:
            share, is_repeated = kill
            last = int(share * self.count_changes(kind, command))
            try:
                with kills.mortal(self.root, last):
                    command(self.root)
            except kills.Killed:
                self.events[f"killed {kind}"] += 1
                self.states += [after(state) for state in self.states]
                with suppress(ldaspark.InputError):  # A reader gets the right model or a message.
                    seen = seen_in(self.root, with_tables=False)
                    assert seen in [state.as_seen()[:4] for state in self.states]
                if not is_repeated:
                    return
            else:
                command = str  # It has ended after all.
        with kills.mortal(self.root):
            command(self.root)
        self.states = [after(state) for state in self.states]
        if kind == "rollback":
            self.states = [state._replace(is_rolling_back=False) for state in self.states]
        self.check()

    def count_changes(self, kind, command):
        if kind not in self.changes_by_command:
            copy = shutil.copytree(self.root, self.folder / kind)
            with kills.mortal(copy) as disk:
                command(copy)
            self.changes_by_command[kind] = disk.changes
        return self.changes_by_command[kind]

    def check(self):
        seen = seen_in(self.root)
        expected = [state.as_seen() for state in self.states]
        assert seen in expected
        self.states = [state for state in self.states if state.as_seen() == seen]
        model = ldaspark.load(self.root)
        for topic, theme in zip(model.topic_ids, planted.themes_of(model), strict=True):
            assert theme == self.themes[topic] or topic in model.merged

    def settled(self):
        """Return the one state, after a command that changes nothing has completed any other."""
        if len(self.states) > 1:
            self.do(
                "nothing",
                lambda root: ldaspark.forget(None, root, ["nobody"]),
                lambda each: each,
                None,
            )
        return self.states[0] if all(each == self.states[0] for each in self.states) else None

    @rule(overlaps=st.booleans(), has_a_gap=st.booleans(), kill=KILLS)
    def night(self, overlaps, has_a_gap, kill):
        self.day = day = self.day + 1
        rows = self.inputs[day] = rows_of(day, has_a_gap)
        given = pd.concat([rows, self.inputs[0][10:20]]) if overlaps else rows

        def after(state):
            base = state.runs[-1]
            documents = base.documents | {date(day): 40}
            people = base.people | {day}
            return state.with_run(
                base._replace(name=date(day), documents=documents, people=people, day=day)
            )

        self.do("night", lambda root: self.train(root, day, given), after, kill)

    @rule()
    def night_with_no_rows(self):
        self.day += 1
        self.do(
            "empty",
            lambda root: self.train(root, self.day, rows_of(0)[:0]),
            lambda each: each,
            None,
        )

    @rule()
    def finished_night_with_other_rows(self):
        if (state := self.settled()) and (day := state.runs[-1].day) is not None:
            with kills.mortal(self.root), pytest.raises(ldaspark.InputError, match="other rows"):
                self.train(self.root, day, rows_of(99))
            self.check()

    @rule(kill=KILLS)
    def night_again(self, kill):
        """The night is repeated without the person's rows, and without five others."""
        state = self.settled()
        if not state or len(state.runs) < 2 or (day := state.runs[-1].day) is None:
            return

        def after(state):
            run = state.runs[-1]
            state = state._replace(is_rolling_back=False)
            return state.with_latest(
                documents=run.documents | {date(day): 33}, people=run.people - {day}
            )

        self.do(
            "again",
            lambda root: self.train(root, day, self.inputs[day][7:], overwrite=True),
            after,
            kill,
        )

    @rule(topic=st.integers(0, 3), is_blank=st.sampled_from([False, False, True]), kill=KILLS)
    def name(self, topic, is_blank, kill):
        self.serial += 1
        given = "" if is_blank else f"Name {self.serial}"

        def command(root):
            with backend_for(None) as backend:
                name_topics(backend, backend.locate(root), {topic: given})

        def after(state):
            run = state.runs[-1]
            names = run.names | {topic: given}
            return state.with_latest(names={key: names[key] for key in run.ids if names.get(key)})

        self.do("name", command, after, kill)

    @rule(merges=st.booleans(), kill=KILLS)
    def refine(self, merges, kill):
        if not (state := self.settled()) or len(state.runs[-1].documents) < 2:
            return
        self.serial += 1
        name = f"edit-{self.serial}"
        first, second, *others = sorted(state.runs[-1].ids)
        edits = {
            "names": {first: f"Name {self.serial}"},
            "merge": [[first, second]] * bool(merges and others),
        }

        def after(state):
            run = state.runs[-1]
            ids = run.ids - {second} if edits["merge"] else run.ids
            names = {
                key: value for key, value in (run.names | edits["names"]).items() if key in ids
            }
            refined = state.with_run(run._replace(name=name, ids=ids, names=names, day=None))
            # It deletes no run, and the next night catches up.
            return (
                refined
                if refined is state
                else refined._replace(runs=(*state.runs, refined.runs[-1]))
            )

        rows = rows_of(0)[2:]
        self.do(
            "refine",
            lambda root: ldaspark.refine(None, rows, root, edits, root, run=name),
            after,
            kill,
        )

    @rule(data=st.data(), kill=KILLS)
    def forget(self, data, kill):
        day = data.draw(st.sampled_from(sorted(self.inputs)))
        ids = self.inputs[day].id[:2].tolist()

        def after(state):
            return state._replace(forgotten=state.forgotten | {day})

        self.do("forget", lambda root: ldaspark.forget(None, root, ids), after, kill)
        if all(day in state.forgotten for state in self.states):
            self.events["forgotten"] += 1
            for text in [*ids, secret(day)]:
                assert not planted.holders(self.root, text)

    @rule(kill=KILLS)
    def rollback(self, kill):
        if not all(len(state.runs) > 1 for state in self.states):
            return

        def after(state):
            runs = state.runs if state.is_rolling_back else state.runs[:-1]
            return state._replace(runs=runs, is_rolling_back=True)

        self.do("rollback", lambda root: ldaspark.rollback(None, root), after, kill)


@pytest.mark.slow
def test_no_sequence_of_commands_and_kills_loses_anything():
    run_state_machine_as_test(
        RootOfRuns,
        settings=settings(
            max_examples=30,
            stateful_step_count=14,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
    killed = {
        f"killed {kind}" for kind in ("night", "again", "name", "refine", "forget", "rollback")
    }
    assert RootOfRuns.events.keys() == {*killed, "forgotten"}
