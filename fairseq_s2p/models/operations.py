"""Operations that torch is slow at on a CPU. Outside training, compiled loops do them there."""

import functools
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

USUAL_ROWS = 160  # of a product, for which its weights are packed
FEW_MULTIPLICATIONS = 1_000_000  # and it takes longer to call oneDNN than to do them


@functools.cache
def kernels() -> Any:
    from fairseq_s2p.models import kernels  # importing Numba takes half a second

    return kernels


def _is_for_loops(x: Tensor) -> bool:
    return x.is_cpu and x.dtype == torch.float32 and not torch.is_grad_enabled()


def array(x: Tensor) -> np.ndarray:
    """The tensor's own memory, if that is contiguous."""
    return (x.view(torch.uint16) if x.dtype == torch.bfloat16 else x).contiguous().numpy()


def weighted_sums(weights: Tensor, states: Tensor) -> Tensor:
    """rows x sums x source, and rows x source x width -> rows x sums x width"""
    weights = weights.to(states.dtype)
    if not _is_for_loops(states):
        return weights @ states
    out = states.new_empty(*weights.shape[:2], states.size(2))
    kernels().weighted_sums(array(weights), array(states), out.numpy())
    return out


def dots(x: Tensor, states: Tensor, wanted: Tensor) -> Tensor:
    """rows x (steps or source) x width -> rows x steps x source, right wherever it is `wanted`"""
    states = states.to(x.dtype)
    if not _is_for_loops(x):
        return x @ states.transpose(1, 2)
    out = x.new_zeros(*x.shape[:2], states.size(1))
    kernels().wanted_dots(array(x), array(states), array(wanted), out.numpy())
    return out


def layer_norm(x: Tensor, weight: Tensor, bias: Tensor, eps: float) -> Tensor:
    if not _is_for_loops(x):
        return F.layer_norm(x, weight.shape, weight, bias, eps)
    rows = array(x)
    out = np.empty_like(rows)
    kernels().layer_norm(rows, weight.numpy(force=True), bias.numpy(force=True), eps, out)
    return torch.from_numpy(out)


def scaled_log_softmax(logits: Tensor, log_scales: Tensor) -> Tensor:
    """rows x steps x (vocabulary, and 1), in single precision. It may write over `logits`."""
    if not _is_for_loops(logits):
        return F.log_softmax(logits, dim=2, dtype=torch.float32) + log_scales
    rows = array(logits)
    kernels().scaled_log_softmax(rows.reshape(-1, logits.size(2)), array(log_scales).ravel())
    return torch.from_numpy(rows)
