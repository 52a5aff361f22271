"""Where a long text is cut into passages: between paragraphs if it can be, or else between sentences."""

import re

import numpy as np

_WORD = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{1,5}|\S+"
)
# From the best place to the worst. Each match ends where the next passage would begin.
_BREAKS = (
    re.compile(r"\n[ \t\r]*\n\s*"),
    re.compile(r"""[.!?…]["'”’)\]]*[ \t\r]*\n\s*"""),
    re.compile(r"""[.!?…।؟]["'”’)\]]*\s+|[。！？]\s*"""),
    re.compile(r"\s+"),
)


def starts_in(text: str, size: int) -> list[int]:
    """Return where each passage begins. Each has from half of `size` words to half as many again."""
    most = size + size // 2
    if len(text) <= most:
        return [0]
    words = [found.start() for found in _WORD.finditer(text)]
    starts = [0]
    first = 0
    while len(words) - first > most:
        low, ideal = words[first + size // 2], words[first + size]
        high = words[min(first + most, len(words) - size // 2)]
        choices = (
            [found.end() for found in pattern.finditer(text, low, high)] for pattern in _BREAKS
        )
        starts.append(min(next(filter(None, choices), [ideal]), key=lambda end: abs(end - ideal)))
        first = int(np.searchsorted(words[first : first + most + 1], starts[-1])) + first
    return starts
