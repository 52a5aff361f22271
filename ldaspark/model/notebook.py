"""How a model and an explanation show in a notebook. Every word and name is escaped."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape

_ROWS = 100
_GOLDEN_ANGLE = 137.5  # degrees of hue between one topic and the next


def topics(
    ids: Sequence[int], names: Sequence[str], shares: Iterable[float], words: Sequence[list[str]]
) -> str:
    rows = sorted(zip(ids, names, shares, words, strict=True), key=lambda row: -row[2])
    lines = ["<table><tr><th>Topic</th><th>Name</th><th>Share</th><th>Words</th></tr>"]
    for topic, name, share, top in rows[:_ROWS]:
        cells = str(topic), name, f"{share:.1%}", " ".join(top)
        lines.append(
            "<tr>"
            + "".join(f'<td style="text-align:left">{_text(cell)}</td>' for cell in cells)
            + "</tr>"
        )
    more = f"<p>And {len(rows) - _ROWS} smaller topics.</p>" if len(rows) > _ROWS else ""
    return "\n".join([*lines, f"</table>{more}"])


def coloured(words: Iterable[tuple[str, int | None]], names: Mapping[int, str]) -> str:
    """Return HTML that colours each word by its topic. `names` lists the topics from the largest."""
    hues = {
        topic: f"hsl({rank * _GOLDEN_ANGLE % 360:.0f},80%,85%)" for rank, topic in enumerate(names)
    }

    def marked(text: str, topic: int | None) -> str:
        if topic is None:
            return f'<s title="unknown">{_text(text)}</s>'
        style = f"background:{hues[topic]};color:#000;padding:0 .2em"
        return f'<span style="{style}" title="{escape(names[topic])}">{_text(text)}</span>'

    legend = " ".join(marked(f"{topic} {name}", topic) for topic, name in names.items())
    return f"<p>{' '.join(marked(*pair) for pair in words)}</p><p>{legend}</p>"


def _text(text: str) -> str:
    """Escape text for a notebook, which would also take what stands between two dollars for mathematics."""
    return escape(text).replace("$", "<span>$</span>")
