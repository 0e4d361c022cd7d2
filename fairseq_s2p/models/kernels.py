"""The CPU loops that torch has no quick operation for. Numba compiles them, and keeps them on disk.

All arrays are contiguous. Keys and values are float32, or the bits of bf16 as uint16.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy import float32, ndarray

from fairseq_s2p.models import simd
from fairseq_s2p.models.simd import LANES

CACHE_LINE = 64
LOG2_E = float32(1 / math.log(2))
HIDDEN = float32(-1e30)  # fast maths allows no infinity


def _compiled(function: Callable[..., None], variant: str = "") -> Any:
    function.__qualname__ += variant  # its own file, so that no two variants race to write one
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": True}
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # there is no folder that it may write to
        return numba.njit(function, **options)


class Attention(NamedTuple):
    store: Callable[..., None]
    attend: Callable[..., None]


@functools.cache
def attention(size: int) -> Attention:
    """Compiled for one size of head, which then stays in registers. A pool is
    rows x heads x slots x 2 x size: each slot's key, and its value."""
    scale = float32(size**-0.5 * LOG2_E)

    def store(projected: ndarray, pool: ndarray, slots: ndarray) -> None:
        """rows x tokens x (... + keys + values), into the slots that rows x tokens names"""
        heads = pool.shape[1]
        first = projected.shape[2] - 2 * heads * size
        for row, token in np.ndindex(slots.shape):
            for part in range(2):
                for head in range(heads):
                    new = simd.load(
                        projected, (row, token, first + (part * heads + head) * size), size
                    )
                    simd.store(pool, (row, head, slots[row, token], part, 0), new)

    def attend(queries: ndarray, pool: ndarray, visible: ndarray, out: ndarray) -> None:
        """rows x queries x (width + ...); rows x queries x slots; rows x queries x width"""
        rows, count, slots = visible.shape
        room, line = (slots // LANES + 2) * LANES, CACHE_LINE // pool.itemsize
        # One head's keys and values, from the slots that any query sees, stay in the first cache.
        keys, values = _aligned(room, size), _aligned(room, size)
        masks, weights = _aligned(count, room), _aligned(count, room)
        used, shares = np.empty(room, np.intp), np.empty(count, float32)
        for row in range(rows):
            seen = _list_seen(visible[row], used, masks)
            for head in range(pool.shape[1]):
                for n in range(seen):
                    simd.store(keys, (n, 0), simd.load(pool, (row, head, used[n], 0, 0), size))
                    simd.store(values, (n, 0), simd.load(pool, (row, head, used[n], 1, 0), size))
                for query in range(count):
                    for n in range(query, seen, count):
                        for at in range(0, 2 * size, line):
                            simd.prefetch(pool, (row, head + 1, used[n], 0, at))
                    x = simd.load(queries, (row, query, head * size), size) * simd.spread(
                        scale, size
                    )
                    for n in range(0, seen, LANES):
                        scores = simd.dots(keys, (n, 0), x) + simd.load(masks, (query, n), LANES)
                        simd.store(weights, (query, n), scores)
                for query in range(count):
                    shares[query] = 1 / _exponentiate(weights, query, seen)[1]
                for query in range(count):
                    even = odd = simd.spread(0, size)  # two sums, so that neither waits for itself
                    for n in range(0, seen, 2):
                        a, b = weights[query, n], weights[query, n + 1]
                        even = even + simd.spread(a, size) * simd.load(values, (n, 0), size)
                        odd = odd + simd.spread(b, size) * simd.load(values, (n + 1, 0), size)
                    mean = (even + odd) * simd.spread(shares[query], size)
                    simd.store(out, (row, query, head * size), mean)

    return Attention(_compiled(store, f"_{size}"), _compiled(attend, f"_{size}"))


@numba.njit(inline="always")
def _aligned(rows: int, columns: int) -> ndarray:
    """Zeros that begin a cache line. A vector that lies across two takes twice as long to read."""
    block = np.zeros(rows * columns + CACHE_LINE, float32)
    first = -np.intp(block.ctypes.data) % CACHE_LINE // block.itemsize
    return block[first : first + rows * columns].reshape(rows, columns)


@numba.njit(inline="always")
def _list_seen(visible: ndarray, used: ndarray, masks: ndarray) -> int:
    """Lists the slots that any query sees, and what each query adds to their scores."""
    count, slots = visible.shape
    seen = 0
    for slot in range(slots):
        is_seen = False
        for query in range(count):
            masks[query, seen] = 0 if visible[query, slot] else HIDDEN
            is_seen |= visible[query, slot]
        used[seen] = slot
        seen += is_seen
    for query in range(count):
        simd.store(masks, (query, seen), simd.spread(HIDDEN, LANES))
    return seen


@numba.njit(inline="always")
def _exponentiate(scores: ndarray, row: int, count: int) -> tuple[float, float]:
    """Softmax in base 2 and in place, but for the division. Gives the top score and the divisor."""
    top, sums = simd.spread(HIDDEN, LANES), simd.spread(0, LANES)
    for n in range(0, count, LANES):
        top = simd.larger(top, simd.load(scores, (row, n), LANES))
    largest = simd.largest(top)
    shift = simd.spread(-largest, LANES)
    for n in range(0, count, LANES):
        powers = simd.exp2(simd.load(scores, (row, n), LANES) + shift)
        simd.store(scores, (row, n), powers)
        sums = sums + powers
    return largest, simd.total(sums)


@_compiled
def weighted_sums(weights: ndarray, states: ndarray, out: ndarray) -> None:
    """weights @ states for each row, where most weights are 0."""
    for row in range(len(states)):
        out[row] = 0
        for place in range(states.shape[1]):
            for n in range(weights.shape[1]):
                weight = weights[row, n, place]
                if weight != 0:
                    for i in range(states.shape[2]):
                        out[row, n, i] += weight * states[row, place, i]


@_compiled
def wanted_dots(x: ndarray, states: ndarray, wanted: ndarray, out: ndarray) -> None:
    """x @ states.T for each row, at the places that rows x places wants."""
    for row, place in np.ndindex(wanted.shape):
        if wanted[row, place]:
            for n in range(x.shape[1]):
                total = float32(0)
                for i in range(x.shape[2]):
                    total += x[row, n, i] * states[row, place, i]
                out[row, n, place] = total


@_compiled
def layer_norm(x: ndarray, weight: ndarray, bias: ndarray, eps: float, out: ndarray) -> None:
    width = len(weight)
    rows, outs = x.reshape(-1, width), out.reshape(-1, width)
    for row in range(len(rows)):
        mean = squares = float32(0)
        for i in range(width):
            mean += rows[row, i]
        mean /= float32(width)
        for i in range(width):
            squares += (rows[row, i] - mean) * (rows[row, i] - mean)
        scale = float32(1 / math.sqrt(squares / width + eps))
        for i in range(width):
            outs[row, i] = (rows[row, i] - mean) * scale * weight[i] + bias[i]


@_compiled
def scaled_log_softmax(logits: ndarray, log_scales: ndarray) -> None:
    """In place."""
    count = logits.shape[1]
    powers = _aligned(1, count + LANES)
    for row in range(len(logits)):
        for i in range(count):
            powers[0, i] = logits[row, i] * LOG2_E
        powers[0, count:] = HIDDEN
        top, total = _exponentiate(powers, 0, count)
        shift = float32(log_scales[row] - top / LOG2_E - math.log(total))
        for i in range(count):
            logits[row, i] += shift


@_compiled
def round_rows(x: ndarray, levels: int, zero: int, rounded: ndarray, scales: ndarray) -> None:
    """Each row has a scale of its own, so that the others in its batch do not change it."""
    bits = x.view(np.uint32)
    for row in range(len(x)):
        # Without its sign, a float's bits sort as it does, and integers are quicker to compare.
        largest = np.uint32(1 << 26)  # tiny, but its scale can be divided by
        for i in range(x.shape[1]):
            largest = max(largest, np.uint32(bits[row, i] & 0x7FFFFFFF))
        scales[row] = scale = np.uint32(largest).view(float32) / float32(levels)
        for i in range(x.shape[1]):
            rounded[row, i] = np.int32(np.rint(x[row, i] * (float32(1) / scale)) + float32(zero))


@_compiled
def scale_sums(
    y: ndarray, is_int32: bool, zeros: ndarray, by_row: ndarray, by_column: ndarray, bias: ndarray
) -> None:
    """In place: `y` comes with the sums, and may hold the bits of int32."""
    for row in range(len(y)):
        scale = by_row[row]
        for i in range(y.shape[1]):
            total = float32(float32(y[row, i]).view(np.int32)) if is_int32 else y[row, i]
            y[row, i] = (total - zeros[i]) * scale * by_column[i] + bias[i]
