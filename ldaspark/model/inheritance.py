"""The terms in which a part of a model says what the next run takes over from it."""

from collections.abc import Collection
from enum import Enum, auto
from typing import NamedTuple


class RunKind(Enum):
    """The ways in which a run goes on from a model."""

    PREVIOUS = auto()  # `--previous` alone, on a whole corpus or a window
    INCREMENTAL = auto()
    REFINE = auto()


class Content(Enum):
    REBUILT = auto()  # from the run's own rows alone
    UPDATED = auto()  # from the earlier content and the run's rows
    COPIED = auto()


class Rule(NamedTuple):
    """What becomes of a part in one kind of run, and the settings that hold again unless they are given."""

    content: Content
    settings: Collection[str] = ()


class Inheritance(NamedTuple):
    previous: Rule
    incremental: Rule
    refine: Rule

    @classmethod
    def always(cls, rule: Rule) -> "Inheritance":
        return cls(rule, rule, rule)

    def under(self, kind: RunKind) -> Rule:
        rules = {
            RunKind.PREVIOUS: self.previous,
            RunKind.INCREMENTAL: self.incremental,
            RunKind.REFINE: self.refine,
        }
        return rules[kind]


REBUILT = Rule(Content.REBUILT)
UPDATED = Rule(Content.UPDATED)
COPIED = Rule(Content.COPIED)
