"""Requests to a remote file system, repeated while its fault may be a passing one."""

import errno
import re
from collections.abc import Callable
from typing import TypeVar

import tenacity

from ldaspark.errors import StorageError

Result = TypeVar("Result")

ATTEMPTS = 4  # each of which the store's own client may repeat as well
_REFUSAL = re.compile(
    r"ACCESS_DENIED|PERMISSION_DENIED|INVALID_ACCESS_KEY|status 40[13]|Azure Error: \[\w*\] 40[13]"
)
_ABSENCE = re.compile(r"NO_SUCH_BUCKET|NOT_FOUND|ContainerNotFound|Bucket '.*' not found")


def retried(uri: str, request: Callable[[], Result]) -> Result:
    """Make a request that is safe to repeat, and raise a StorageError if it keeps failing."""
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_may_pass),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=tenacity.wait_random_exponential(multiplier=1),
        reraise=True,
    )
    try:
        return retrying(_with_error_numbers, uri, request)
    except OSError as error:
        if not _may_pass(error):
            raise
        reason = str(error).strip().partition("\n")[0][:300]
        raise StorageError(
            f"The file system failed on {uri} ({reason}). Nothing is lost; run the same command"
            " again later."
        ) from error


def _with_error_numbers(uri: str, request: Callable[[], Result]) -> Result:
    """Give a store's final answers their error numbers.

    pyarrow gives them none, so they are told by their text.
    """
    try:
        return request()
    except OSError as error:
        if _may_pass(error) and _REFUSAL.search(str(error)):
            raise PermissionError(errno.EACCES, str(error), uri) from error
        if _may_pass(error) and _ABSENCE.search(str(error)):
            raise FileNotFoundError(errno.ENOENT, str(error), uri) from error
        raise


def _may_pass(error: BaseException) -> bool:
    final = errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EACCES, errno.EDQUOT, errno.ENOSPC
    is_final = isinstance(error, FileNotFoundError | StorageError)
    return isinstance(error, OSError) and not is_final and error.errno not in final
