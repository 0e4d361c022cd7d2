"""Attention as generation runs it: few queries, each of which sees some of its row's slots."""

import torch
from torch import Tensor
from torch.nn import functional as F

# Slots come in multiples of this, as the kernels of both CPU and GPU like them.
SLOTS = 8
# Our loops use one thread, and are about three times as quick as one of torch's.
MAX_THREADS = 3


def attend(queries: Tensor, keys: Tensor, values: Tensor, visible: Tensor, heads: int) -> Tensor:
    """rows x (queries or slots) x width. `visible` is rows x queries x the first slots."""
    if queries.is_cpu and queries.dtype == torch.float32 and torch.get_num_threads() <= MAX_THREADS:
        return _attend_in_loops(queries.contiguous(), keys, values, visible, heads)
    used = visible.size(2)
    q, k, v = (
        each.unflatten(2, (heads, -1)).transpose(1, 2)
        for each in (queries.to(keys.dtype), keys[:, :used], values[:, :used])
    )
    seen = F.scaled_dot_product_attention(q, k, v, visible[:, None])
    return seen.transpose(1, 2).flatten(2).to(queries.dtype)


def _attend_in_loops(
    queries: Tensor, keys: Tensor, values: Tensor, visible: Tensor, heads: int
) -> Tensor:
    from fairseq_s2p.models import kernels  # importing Numba takes half a second

    score, mix = kernels.attention_products(heads, queries.size(2) // heads)
    stored = torch.uint16 if keys.dtype == torch.bfloat16 else keys.dtype
    rows, count, slots = visible.shape
    scores, out = queries.new_empty(rows, count, heads, slots), torch.empty_like(queries)
    mask = visible.numpy()
    score(queries.numpy(), keys.view(stored).numpy(), mask, scores.numpy())
    mix(scores.softmax(dim=3).numpy(), values.view(stored).numpy(), mask, out.numpy())
    return out
