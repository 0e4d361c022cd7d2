"""What every measure returns: numbers for each text, and the formula that turns sums to a score."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np


class NotComputable(Exception):
    """A measure lacks something that it needs. The message says what."""


def percentage(sums: np.ndarray) -> float:
    part, whole = sums
    return float(100 * part / whole) if whole else math.nan


@dataclass(frozen=True)
class Statistics:
    """The score of any set of texts is `formula` of the sum of their `rows`.

    So a persona's score, an interval and a paired test need no second look at the texts.
    """

    rows: np.ndarray  # [texts, numbers]
    signature: str
    formula: Callable[[np.ndarray], float] = percentage
    if_undefined: str = ""  # why `formula` can give NaN
    resamplable: bool = True  # False where one text's row depends on which others are present


def shares(values: Iterable[float | None]) -> np.ndarray:
    """Rows whose `percentage` is the mean of the values that are not None."""
    return np.array([(0, 0) if value is None else (value, 1) for value in values], dtype=float)
