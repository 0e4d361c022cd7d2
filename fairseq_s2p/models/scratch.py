"""Large blocks of memory that one search hands on to the next.

A GPU's allocator does this itself. On a CPU, fresh pages would take up to a sixth of a search.
"""

import math
import weakref
from collections import deque
from contextlib import suppress

import numpy as np
import torch
from torch import Tensor

ROOM_TO_GROW = 1.25

_spare: deque[np.ndarray] = deque(maxlen=3)


def scratch(shape: tuple[int, ...], dtype: torch.dtype) -> Tensor:
    """Holds whatever its memory held before."""
    size = math.prod(shape) * dtype.itemsize
    block = _take(size)
    part = block[:size]
    weakref.finalize(part, _spare.append, block)  # when its last tensor is gone
    return torch.from_numpy(part).view(dtype).view(shape)


def _take(size: int) -> np.ndarray:
    with suppress(IndexError):  # another thread took the last one
        for _ in range(len(_spare)):
            block = _spare.popleft()
            if len(block) >= size:
                return block
            _spare.append(block)
    return np.empty(int(size * ROOM_TO_GROW), np.uint8)
