"""The failures that a user can act on. Each message is one line: the cause, then the cure."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any


class LdasparkError(Exception):
    """A job failed while running."""

    exit_code = 1


class InputError(LdasparkError, ValueError):
    """The settings or the input are wrong; running again unchanged will not help."""

    exit_code = 2


class DriftError(LdasparkError):
    """The merged counts are not those of the assignments."""


class GateError(LdasparkError):
    """The quality gate refused a model."""

    exit_code = 3

    def __init__(self, message: str, manifest: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.manifest = manifest or {}


def suggestion(typed: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to a mistyped one, or nothing."""
    nearest = get_close_matches(typed, list(known), n=1)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""
