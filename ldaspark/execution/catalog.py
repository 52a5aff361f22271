"""What a job may ask of a catalog of tables."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol


class Run(NamedTuple):
    """One job's results. This is also its row in the catalog's table of runs."""

    run: str
    model_id: str
    kind: str  # `model` or `scores`
    finished: str
    output: str


class Catalog(Protocol):
    """The tables whose names start with one prefix. Rows are as `Backend.result` gives them."""

    def check(self, kind: str) -> None:
        """Refuse, before any work, a prefix that this kind of job cannot write to."""

    def publish(self, run: Run, tables: Mapping[str, Any]) -> None:
        """Put a run's rows in place of any that it had before, and leave other runs' alone."""

    def set_names(self, rows: Any) -> None:
        """Replace the table of today's names."""
