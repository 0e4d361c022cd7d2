"""What makes a model quick to train on a CPU, beside its packed batches."""

import numpy as np
import torch
from fairseq.modules import FairseqDropout
from torch import Tensor, nn

from fairseq_s2p.models.products import make_packable

LEVELS = 256


class ByteDropout(FairseqDropout):
    """One random byte for each element, where torch draws eight. The rate is rounded to 1/256."""

    def forward(self, x: Tensor, inplace: bool = False) -> Tensor:
        dropped = round(self.p * LEVELS)
        if not (self.training and x.is_cpu and 0 < dropped < LEVELS):
            return super().forward(x, inplace)
        # Seeded from torch's generator, and four times as quick.
        words = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(-(-x.numel() // 8))
        kept = torch.from_numpy(words.view(np.uint8)[: x.numel()]).ge_(dropped).view(x.shape)
        return x * kept.to(x.dtype).mul_(LEVELS / (LEVELS - dropped))


def use_faster_parts(model: nn.Module) -> None:
    make_packable(model)
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child) is FairseqDropout:
                setattr(module, name, ByteDropout(child.p, child.module_name))
