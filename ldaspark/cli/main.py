"""From arguments to an exit code."""

import logging
import os
import signal
import sys
import tomllib
import traceback
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from typing import Any

from ldaspark.cli import arguments, commands
from ldaspark.cli.console import Display, printable
from ldaspark.errors import InputError, LdasparkError
from ldaspark.formats.decoding import decode
from ldaspark.settings import flag


class _Stopped(KeyboardInterrupt):
    """py4j abandons a call cleanly only for a KeyboardInterrupt."""


def _stop_on_signals() -> None:
    def stop(number: int, _: object) -> None:
        for each in (signal.SIGINT, signal.SIGTERM):
            signal.signal(each, signal.SIG_DFL)  # a second one does not wait for the clean-up
        raise _Stopped(number)

    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, stop)


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    verbose = "--verbose" in argv
    display, logger = Display(verbose), logging.getLogger("ldaspark")
    logger.addHandler(display)
    logger.setLevel(logging.DEBUG)
    logger.propagate = False
    logging.getLogger().addHandler(logging.NullHandler())  # py4j logs stack traces to the root
    if not verbose:
        warnings.filterwarnings("ignore", module="pyspark")
    _stop_on_signals()
    try:
        with ExitStack() as stack:
            stack.callback(display.close)
            _run(arguments.parse(argv), stack)
            sys.stdout.flush()
    except LdasparkError as error:
        if verbose:
            traceback.print_exc()
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        return error.exit_code
    except BrokenPipeError:  # as in `ldaspark topics model | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        print(f"Error: {printable(str(error))}. Check the path and the disk.", file=sys.stderr)
        return 1
    except KeyboardInterrupt as stopped:
        print("Stopped. Run the same command again to resume.", file=sys.stderr)
        return 128 + int(stopped.args[0] if stopped.args else signal.SIGINT)
    finally:
        logger.removeHandler(display)
    return 0


def _run(typed: dict[str, Any], stack: ExitStack) -> None:
    command = typed.pop("command")
    _, kind, own = arguments.COMMANDS[command]
    values = dict(typed)
    spark = cache(lambda: _start_spark(command, values, stack))
    if file := typed.get("config"):
        values.update(_read_config(file, spark) | typed)
    names = {name.lower() for name in own} | arguments.COMMON.keys()
    flags = {name: values[name] for name in names & values.keys()}
    settings = {name: values[name] for name in values.keys() - names}
    checked = kind.of(settings, also=names)
    for name in arguments.required(own):
        if not isinstance(flags.get(name.lower()), str) and not (
            name == "output" and flags.get("dry_run")
        ):
            raise InputError(f"{flag(name)} is required. See `ldaspark {command} --help`.")
    run = getattr(commands, command.replace("-", "_"))
    run(commands.Call(spark, flags, checked.model_dump(exclude_unset=True)))


def _start_spark(command: str, values: dict[str, Any], stack: ExitStack) -> Any:
    from ldaspark.spark import failures, session

    properties = {}
    for pair in values.get("conf", []):
        key, equals, properties[key] = str(pair).partition("=")
        if not equals:
            raise InputError(f"--conf {pair!r} should be KEY=VALUE.")
    stack.enter_context(failures.explained())
    spark = stack.enter_context(
        session.session(command, values.get("master"), properties, "verbose" in values)
    )
    _stop_on_signals()  # Spark has put in a handler of its own
    return spark


def _read_config(path: str, spark: Callable[[], Any]) -> dict[str, Any]:
    file = commands.Call(spark, {}, {}).place(path)
    if not file.exists() or file.is_folder():
        raise InputError(f"--config: there is no file {file}. Check the path.")
    try:
        loaded = tomllib.loads(decode(file.read(), "utf-8"))
    except InputError:
        raise InputError(f"--config: {file} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"--config: {file} is not TOML: {error}. Text values need quotes."
        ) from None
    return {key.replace("-", "_"): value for key, value in loaded.items()}
