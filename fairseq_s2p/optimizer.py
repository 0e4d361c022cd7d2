"""fairseq's Adam, with torch's fused kernel in place of a Python loop over the weights."""

from collections.abc import Iterable

import torch
from fairseq.optim import register_optimizer
from fairseq.optim.adam import FairseqAdam, FairseqAdamConfig


@register_optimizer("fused_adam", dataclass=FairseqAdamConfig)
class FusedAdam(FairseqAdam):
    def __init__(self, cfg: FairseqAdamConfig, params: Iterable[torch.nn.Parameter]) -> None:
        params = list(params)
        super().__init__(cfg, params)
        # fairseq's Adam decouples weight decay, as AdamW does.
        self._optimizer = torch.optim.AdamW(params, fused=True, **self.optimizer_config)
