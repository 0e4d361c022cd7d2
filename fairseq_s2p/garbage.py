"""The garbage collector's setting for our own processes. A caller's process keeps its own."""

import gc

NEW_OBJECTS = 100_000


def collect_rarely() -> None:
    """We make millions of small tuples and few cycles, and Python looks for one every 700."""
    gc.set_threshold(NEW_OBJECTS)
