"""The output softmax for training, with one pass over tokens x vocabulary instead of a dozen."""

from typing import Any

import torch
from torch import Tensor

# Blocks of this many logits stay in a CPU's cache, and in memory that the allocator reuses.
CPU_BLOCK = 1 << 20


class _TargetAndNormalizer(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        device = x.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else x.dtype
        x, weight = x.to(dtype), weight.to(dtype)
        ctx.rows = max(CPU_BLOCK // len(weight) if x.is_cpu else len(x), 1)
        probs, target_logits, normalizers = [], [], []
        for block, wanted in zip(x.split(ctx.rows), target.split(ctx.rows), strict=True):
            logits = block @ weight.T
            probs.append(logits.softmax(dim=1, dtype=dtype))
            target_logits.append(logits.gather(1, wanted[:, None])[:, 0].float())
            # The largest probability is at least 1 / vocabulary, so this holds in half precision.
            normalizers.append(logits.amax(dim=1).float() - probs[-1].amax(dim=1).float().log())
        ctx.save_for_backward(x, weight, target, *probs)
        return torch.cat(target_logits), torch.cat(normalizers)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, Tensor, None]:
        x, weight, target, *probs = ctx.saved_tensors
        d_target, d_normalizer = (grad[:, None] for grad in grads)
        expected = torch.cat([block @ weight for block in probs])
        d_weight = torch.zeros_like(weight, dtype=torch.float32).index_add_(0, target, d_target * x)
        for block, scaled in zip(
            probs, (d_normalizer * x).to(x.dtype).split(ctx.rows), strict=True
        ):
            d_weight += block.T @ scaled
        return d_target * weight[target] + d_normalizer * expected, d_weight, None


def target_and_mean_log_probs(x: Tensor, weight: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """Of log_softmax(x @ weight.T): the target's entry and the mean entry, for each row of x."""
    target_logit, normalizer = _TargetAndNormalizer.apply(x, weight, target)
    mean_logit = (x * weight.mean(dim=0)).sum(dim=1, dtype=torch.float32)
    return target_logit - normalizer, mean_logit - normalizer
