"""The CPU loops that torch has no quick operation for. Numba compiles them, and keeps them on disk.

All arrays are contiguous. Keys and values are float32, or the bits of bf16 as uint16.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import overload
from numpy import float32, ndarray

INT8_MAX = 127
HIDDEN = float32(-1e30)  # fast maths allows no infinity


def _compiled(function: Callable[..., None], variant: str = "") -> Any:
    function.__qualname__ += variant  # its own file, so that no two variants race to write one
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": True}
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # there is no folder that it may write to
        return numba.njit(function, **options)


def _float(stored: Any) -> Any:
    """Compiled code calls one of the two forms below."""


@overload(_float, inline="always")
def _float_forms(stored):  # type: ignore[no-untyped-def]
    if stored == numba.float32:
        return lambda stored: stored
    return lambda stored: np.uint32(np.uint32(stored) << np.uint32(16)).view(float32)


@functools.cache
def attention_products(heads: int, size: int) -> tuple[Callable[..., None], Callable[..., None]]:
    """Compiled for one number and size of heads, so that the loops over them unroll."""
    scale = float32(size**-0.5)

    def score(queries: ndarray, keys: ndarray, visible: ndarray, scores: ndarray) -> None:
        """rows x (queries or slots) x width; rows x queries x slots; the same with heads third"""
        rows, count, slots = visible.shape
        for row in range(rows):
            scores[row] = HIDDEN
            for slot in range(slots):
                for n in range(count):
                    if visible[row, n, slot]:
                        for head in range(heads):
                            total = float32(0)
                            for i in range(size):
                                at = head * size + i
                                total += queries[row, n, at] * _float(keys[row, slot, at])
                            scores[row, n, head, slot] = total * scale

    def mix(weights: ndarray, values: ndarray, visible: ndarray, out: ndarray) -> None:
        """Four slots at a time, which quarters the writes."""
        rows, count, slots = visible.shape
        for row in range(rows):
            out[row] = 0
            for first in range(0, slots, 4):
                for n in range(count):
                    is_seen = False
                    for slot in range(4):
                        is_seen |= visible[row, n, first + slot]
                    if is_seen:
                        for head in range(heads):
                            a, b = weights[row, n, head, first], weights[row, n, head, first + 1]
                            c, d = (
                                weights[row, n, head, first + 2],
                                weights[row, n, head, first + 3],
                            )
                            for i in range(size):
                                at = head * size + i
                                out[row, n, at] += (
                                    a * _float(values[row, first, at])
                                    + b * _float(values[row, first + 1, at])
                                    + c * _float(values[row, first + 2, at])
                                    + d * _float(values[row, first + 3, at])
                                )

    return _compiled(score, f"_{heads}x{size}"), _compiled(mix, f"_{heads}x{size}")


@_compiled
def round_rows(x: ndarray, rounded: ndarray, scales: ndarray) -> None:
    """Each row has a scale of its own, so that the others in its batch do not change it."""
    bits = x.view(np.uint32)
    for row in range(len(x)):
        # Without its sign, a float's bits sort as it does, and integers are quicker to compare.
        largest = np.uint32(1 << 26)  # tiny, but its scale can be divided by
        for i in range(x.shape[1]):
            largest = max(largest, np.uint32(bits[row, i] & 0x7FFFFFFF))
        scales[row] = scale = np.uint32(largest).view(float32) / float32(INT8_MAX)
        for i in range(x.shape[1]):
            rounded[row, i] = np.int32(np.rint(x[row, i] * (float32(1) / scale)))


@_compiled
def scale_sums(y: ndarray, row_scales: ndarray, column_scales: ndarray, bias: ndarray) -> None:
    """In place: `y` comes with the bits of int32 sums."""
    for row in range(len(y)):
        scale = row_scales[row]
        for i in range(y.shape[1]):
            y[row, i] = (
                float32(float32(y[row, i]).view(np.int32)) * scale * column_scales[i] + bias[i]
            )
