"""Which state of a table was read."""

from typing import NamedTuple


class Snapshot(NamedTuple):
    """The state of an Iceberg or Delta table that a run reads."""

    table: str  # its name or address
    id: int  # Iceberg's snapshot id, or Delta's version

    def unless(self, resumed: "Snapshot | None") -> "Snapshot":
        """Return the snapshot of an unfinished run if it is of this table, and otherwise this one."""
        return resumed if resumed and resumed.table == self.table else self
