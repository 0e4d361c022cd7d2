"""Products in int8. Their sums are exact, so a row's result does not depend on its batch."""

import functools
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from fairseq_s2p.models.operations import FEW_MULTIPLICATIONS, USUAL_ROWS, array, kernels

INT8_MAX = 127
# Without VNNI, inputs are unsigned, and two products are added in 16 bits: 2 x 255 x 63 fits.
UNSIGNED_ZERO, INT7_MAX = 128, 63

Sums = Callable[[Tensor], Tensor]


def has_int8() -> bool:
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx2_supported()


def _rounded(x: Tensor, largest: int, zero: int) -> tuple[Tensor, np.ndarray]:
    """... x width -> rows x width, and each row's scale"""
    rows = array(x.float()).reshape(-1, x.size(-1))
    rounded = np.empty(rows.shape, np.uint8 if zero else np.int8)
    scales = np.empty(len(rows), np.float32)
    kernels().round_rows(rows, largest, zero, rounded, scales)
    return torch.from_numpy(rounded), scales


def _vnni_sums(weight: Tensor) -> Sums:
    packed = weight.T.contiguous()
    return lambda rows: torch._int_mm(rows, packed)


def _avx2_sums(weight: Tensor) -> Sums:
    """As floats. Here torch's `_int_mm` is a plain loop."""
    packed = torch.ops.onednn.qlinear_prepack(weight, [USUAL_ROWS, weight.size(1)])
    multiply = torch.ops.onednn.qlinear_pointwise.default
    one, zero = torch.ones(1, dtype=torch.float32), torch.zeros(1, dtype=torch.int64)
    as_floats = functools.cache(lambda: weight.T.float())
    return lambda rows: (
        multiply(rows, 1.0, 0, packed, one, zero, None, 1.0, 0, torch.float32, "none", [], "")
        if len(rows) * weight.numel() > FEW_MULTIPLICATIONS
        else rows.float() @ as_floats()
    )


def int8_product(weight: Tensor, bias: Tensor | None) -> Callable[[Tensor], Tensor]:
    has_vnni, dtype = torch.cpu._is_vnni_supported(), weight.dtype
    largest, zero = (INT8_MAX, 0) if has_vnni else (INT7_MAX, UNSIGNED_ZERO)
    weight, weight_scales = _rounded(weight, largest, 0)
    sums = (_vnni_sums if has_vnni else _avx2_sums)(weight)
    sums_of_zeros = zero * weight.numpy().sum(axis=1, dtype=np.float32)
    added = np.zeros_like(weight_scales) if bias is None else bias.float().numpy()

    def multiply(x: Tensor) -> Tensor:
        rows, scales = _rounded(x, INT8_MAX, zero)
        y = sums(rows).numpy().view(np.float32)
        kernels().scale_sums(y, has_vnni, sums_of_zeros, scales, weight_scales, added)
        return torch.from_numpy(y.reshape(*x.shape[:-1], -1)).to(dtype)

    return multiply
