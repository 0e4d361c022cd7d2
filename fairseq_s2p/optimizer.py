"""fairseq's Adam, with torch's fused kernels in place of Python loops over the weights."""

import math
from collections.abc import Iterable
from typing import Any

import torch
from fairseq.optim import register_optimizer
from fairseq.optim.adam import FairseqAdam, FairseqAdamConfig
from torch import Tensor


@register_optimizer("fused_adam", dataclass=FairseqAdamConfig)
class FusedAdam(FairseqAdam):
    def __init__(self, cfg: FairseqAdamConfig, params: Iterable[torch.nn.Parameter]) -> None:
        params = list(params)
        super().__init__(cfg, params)
        # fairseq's Adam decouples weight decay, as AdamW does.
        self._optimizer = torch.optim.AdamW(params, fused=True, **self.optimizer_config)

    @property
    def supports_flat_params(self) -> bool:
        return True

    def multiply_grads(self, c: float | Tensor) -> None:
        if grads := [param.grad for param in self.params if param.grad is not None]:
            torch._foreach_mul_(grads, float(c))

    def clip_grad_norm(self, max_norm: float, aggregate_norm_fn: Any = None) -> Tensor:
        if aggregate_norm_fn is not None:  # the weights are sharded over processes
            return super().clip_grad_norm(max_norm, aggregate_norm_fn)
        return torch.nn.utils.clip_grad_norm_(self.params, max_norm or math.inf, foreach=True)
