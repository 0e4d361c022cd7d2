"""The one error that commands print without a traceback."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something that the user gave is wrong. The message says where and why."""


@contextmanager
def located(where: str) -> Iterator[None]:
    """Put `where` (a file and line) in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def describe(error: InputError | OSError) -> str:
    if isinstance(error, OSError) and error.errno:
        place = f"{error.filename}: " if error.filename else ""
        return f"error: {place}{os.strerror(error.errno)}"
    return f"error: {error}"


@contextmanager
def exit_on_mistakes() -> Iterator[None]:
    """For commands: one line on standard error, and exit code 1."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(describe(error))
