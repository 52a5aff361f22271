"""The `ldaspark` command."""
