"""A family: some topics that are about one wider subject. Every topic is in one."""

from typing import NamedTuple


class Family(NamedTuple):
    id: int
    topics: tuple[int, ...]  # their ids, ascending
    name: str = ""  # blank until one is made
    named: bool = False  # whether a person gave the name
    description: str | None = None  # from a language model
    leading_documents: int = 0
