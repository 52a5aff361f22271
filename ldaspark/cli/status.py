"""The status file. On Kubernetes and YARN, spark-submit's exit code is not the job's."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from ldaspark.cli.call import Call

_NAMES = {0: "succeeded", 1: "failed", 2: "bad_input", 3: "refused"}


def exit_code_of(error: BaseException) -> int:
    if isinstance(error, KeyboardInterrupt):
        return 128 + int(error.args[0] if error.args else signal.SIGINT)
    return 0 if isinstance(error, BrokenPipeError) else getattr(error, "exit_code", 1)


@contextmanager
def recorded(call: Call) -> Iterator[None]:
    """Write `running` to the status file, and the outcome when the block ends."""

    def write(code: int | None, message: str | None = None) -> None:
        if path := call["status_file"]:
            name = "running" if code is None else _NAMES.get(code, "stopped")
            outcome = {
                "status": name,
                "exit_code": code,
                "message": message,
                "time": datetime.now(UTC).isoformat(),
            }
            call.locate(path, prefer_local=False).write_json(outcome)

    write(None)
    try:
        yield
    except BaseException as error:
        with suppress(Exception):  # the first failure is the one to report
            write(exit_code_of(error), str(error).partition("\n")[0])
        raise
    write(0)
