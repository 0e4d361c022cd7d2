"""The one error that commands print without a traceback."""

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
