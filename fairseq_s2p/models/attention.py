"""Attention as generation runs it: few queries, each of which sees some of its row's slots."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from fairseq_s2p.models.operations import array, kernels
from fairseq_s2p.models.products import stored_dtype
from fairseq_s2p.models.scratch import scratch

# A GPU's kernels like slots in multiples of this, and our loops need heads in multiples of that.
SLOTS, HEAD_SIZES = 8, 16


def _has_loops(pool: Tensor, head_size: int) -> bool:
    return pool.is_cpu and pool.dtype != torch.half and head_size % HEAD_SIZES == 0


def new_pools(layers: Sequence[Any], rows: int, slots: int) -> Tensor:
    """layers x rows x heads x slots x 2 x size: each slot's key, and its value"""
    attention, weight = layers[0].self_attn, layers[0].fc1.weight
    shape = len(layers), rows, attention.num_heads, slots, 2, attention.head_dim
    if _has_loops(weight, attention.head_dim):  # which never read a slot before it is written
        return scratch(shape, stored_dtype(layers[0].fc1))
    return weight.new_zeros(shape, dtype=stored_dtype(layers[0].fc1))


def store(projected: Tensor, pool: Tensor, slots: Tensor) -> None:
    """rows x tokens x (... + keys + values), into the slots that rows x tokens names"""
    rows, heads, _, _, size = pool.shape
    if _has_loops(pool, size):
        kernels().attention(size).store(array(projected.float()), array(pool), slots.numpy())
    else:
        new = projected.unflatten(2, (-1, heads, size))[:, :, -2:].transpose(2, 3)
        pool[torch.arange(rows, device=pool.device)[:, None], :, slots] = new.to(pool.dtype)


def attend(projected: Tensor, pool: Tensor, visible: Tensor) -> Tensor:
    """rows x queries x (queries + ...) -> rows x queries x width

    `visible` is rows x queries x the first slots.
    """
    rows, heads, _, _, size = pool.shape
    if _has_loops(pool, size):
        out = torch.empty(rows, visible.size(1), heads * size, dtype=torch.float32)
        kernels().attention(size).attend(
            array(projected.float()), array(pool), array(visible), out.numpy()
        )
        return out.to(projected.dtype)
    queries = projected.unflatten(2, (-1, heads, size))[:, :, 0].transpose(1, 2)
    keys, values = pool[:, :, : visible.size(2)].unbind(3)
    seen = F.scaled_dot_product_attention(queries.to(pool.dtype), keys, values, visible[:, None])
    return seen.transpose(1, 2).flatten(2).to(projected.dtype)
