"""Write docs/settings.md from the settings' own declarations."""

import re
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from ldaspark.cli.arguments import COMMANDS, COMMON, groups_of, help_line
from ldaspark.settings import flag

PAGE = Path(__file__).parents[1] / "docs/settings.md"
_OPENING = """# Settings

Each is a flag, a key of the `--config` file and a keyword of the Python functions; the last two take
underscores. Defaults are in brackets. A list is given with commas or by repeating the flag, and a
switch is undone by `--no-...`. [conf/](../conf) has examples.
"""


def page() -> str:
    users: dict[tuple[str, str, str], list[str]] = {}
    for command, (_, kind, own) in COMMANDS.items():
        for name, line in own.items():
            users.setdefault(("Paths and results", name, line), []).append(command)
        for name, title in groups_of(kind).items():
            field = kind.model_fields[name]
            choices = ", ".join(re.findall(r"'(\w+)'", str(field.annotation)))
            line = help_line(field) + f": {choices}" * bool(choices)
            users.setdefault((title, name, line), []).append(command)
    users |= {("Spark and the command", name, line): ["all"] for name, line in COMMON.items()}
    titles = list(dict.fromkeys(title for title, _, _ in users))
    lines = [_OPENING]
    for title, group in groupby(sorted(users, key=lambda key: titles.index(key[0])), itemgetter(0)):
        lines += [f"## {title}\n", "| Flag | Meaning | Commands |", "|---|---|---|"]
        for key in group:
            lines.append(
                f"| `{key[1] if key[1].isupper() else flag(key[1])}` | {key[2]} | {', '.join(users[key])} |"
            )
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page())
