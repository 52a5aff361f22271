"""The commands and their flags, most of which derive from the settings."""

import argparse
from collections.abc import Iterator
from typing import Any, Literal, NoReturn, get_args, get_origin

from ldaspark import settings
from ldaspark.errors import InputError, suggestion
from ldaspark.settings import Settings, flag
from ldaspark.version import VERSION

_INPUT = "file, folder, pattern or, with --format table, catalog table"
_MODEL = "model folder, or root of runs"

# Each command's summary, its settings, and its other flags. A name in capitals is positional.
COMMANDS: dict[str, tuple[str, type[Settings], dict[str, str]]] = {
    "train": (
        "train a topic model",
        settings.TrainSettings,
        {
            "input": _INPUT,
            "output": "folder for the model",
            "report": "also write the HTML report to this file",
            "dry_run": "describe the corpus and the memory needed, as JSON, and stop",
            "json": "print a JSON summary instead of the topics",
        },
    ),
    "infer": (
        "score new documents",
        settings.InferSettings,
        {"model": _MODEL, "input": _INPUT, "output": "folder for doc_topics/"},
    ),
    "evaluate": (
        "measure a model on documents; prints JSON",
        settings.EvaluateSettings,
        {"model": _MODEL, "input": _INPUT},
    ),
    "compare": ("compare two models; prints JSON", Settings, {"FIRST": _MODEL, "SECOND": _MODEL}),
    "select": (
        "train with several K and recommend one",
        settings.SelectSettings,
        {"input": _INPUT, "output": "folder for the models and the table", "json": "print JSON"},
    ),
    "topics": ("print a model's topics", Settings, {"MODEL": _MODEL, "json": "print JSON"}),
    "name": (
        "name a model's topics, without retraining",
        Settings,
        {"model": _MODEL, "names": "CSV file of `topic,name`"},
    ),
    "report": (
        "write one HTML page about a model",
        Settings,
        {"model": _MODEL, "output": "the HTML file"},
    ),
    "export-mallet": (
        "write a model's assignments as a MALLET state file",
        settings.OutputSettings,
        {"model": _MODEL, "output": "folder for state.gz and corpus.txt"},
    ),
}
SWITCHES = {"dry_run", "json", "verbose"}
COMMON = {
    "config": "TOML file of any of these flags, with underscores; flags win",
    "master": "Spark master, local[*] by default; never overrides spark-submit's",
    "conf": "a Spark property, as KEY=VALUE; may be repeated",
    "verbose": "show stack traces, and Spark's own warnings",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def _annotations(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from _annotations(argument)


def fields(kind: type[Settings]) -> Iterator[tuple[str, str, str, dict[str, Any]]]:
    """Each setting's group, name, help line, and how argparse should take it."""
    for name, field in kind.model_fields.items():
        owner = next(base for base in kind.__mro__ if name in vars(base).get("__annotations__", ()))
        options: dict[str, Any] = {"metavar": name.rpartition("_")[2].upper()}
        for part in _annotations(field.annotation):
            if get_origin(part) is Literal:
                options["metavar"] = "|".join(get_args(part))
        if field.annotation is bool:
            options = {"action": argparse.BooleanOptionalAction}
        elif get_origin(field.annotation) is tuple:
            options["action"] = "append"
        default = ",".join(field.default) if isinstance(field.default, tuple) else field.default
        shown = (
            f" [{default}]"
            if not field.is_required() and default not in (None, "") and default is not False
            else ""
        )
        yield str(owner.__doc__), name, f"{field.description}{shown}", options


def parse(arguments: list[str]) -> dict[str, Any]:
    """Only what was typed, so that a settings file can fill in the rest."""
    parser = _Parser("ldaspark", description="Topic models (LDA) for Spark.", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=VERSION)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for command, (summary, kind, own) in COMMANDS.items():
        each = commands.add_parser(
            command,
            help=summary,
            description=summary,
            usage="%(prog)s " + _usage(own, kind),
            allow_abbrev=False,
            argument_default=argparse.SUPPRESS,
        )
        for name, line in (own | COMMON).items():
            if name.isupper():
                each.add_argument(name.lower(), metavar=name, help=line)
            else:
                action = (
                    "store_true" if name in SWITCHES else "append" if name == "conf" else "store"
                )
                each.add_argument(flag(name), action=action, help=line)
        groups: dict[str, Any] = {}
        for title, name, line, options in fields(kind):
            groups[title] = groups.get(title) or each.add_argument_group(title)
            groups[title].add_argument(flag(name), help=line.replace("%", "%%"), **options)
    parsed, unknown = parser.parse_known_args(arguments)
    if unknown:
        _, kind, own = COMMANDS[parsed.command]
        nearest = suggestion(
            unknown[0].split("=")[0], map(flag, [*own, *COMMON, *kind.model_fields])
        )
        raise InputError(
            f"{unknown[0]!r} is not a flag.{nearest} See `ldaspark {parsed.command} --help`."
        )
    return vars(parsed)


def required(own: dict[str, str]) -> list[str]:
    return [name for name in own if name not in {*SWITCHES, "report"}]


def _usage(own: dict[str, str], kind: type[Settings]) -> str:
    names = [
        *required(own),
        *(name for name, field in kind.model_fields.items() if field.is_required()),
    ]
    return (
        " ".join(name if name.isupper() else f"{flag(name)} {name.upper()}" for name in names)
        + " [flags]"
    )
