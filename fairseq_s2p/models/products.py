"""Linear layers that, outside training, multiply with weights packed for this processor."""

import os
from collections.abc import Callable, Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fairseq_s2p.models.integers import int8_product
from fairseq_s2p.models.operations import FEW_MULTIPLICATIONS, USUAL_ROWS

Product = Callable[[Tensor], Tensor]

# Narrower layers cost nothing, and give scores that rounding would hurt.
MIN_OUTPUTS = 32


def limit_kernel_caches() -> None:
    """oneDNN keeps a kernel for each shape, and batches rarely repeat one. At its usual 1,024
    kernels the heap fragments: a job takes up to gigabytes more, and its time in page faults."""
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "64")


def _float_product(weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> Product:
    weight, bias = weight.to(dtype), None if bias is None else bias.to(dtype)
    # On an AMD processor, torch's usual product leaves AVX-512 unused, and oneDNN's does not.
    has_wider = torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_supported()
    if weight.is_cpu and dtype == torch.float32 and has_wider:
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, USUAL_ROWS)
        return lambda x: (
            torch.ops.mkldnn._linear_pointwise(x, packed, bias, "none", [], "")
            if x.numel() * len(weight) > FEW_MULTIPLICATIONS
            else F.linear(x, weight, bias)
        )
    return lambda x: F.linear(x.to(dtype), weight, bias).to(x.dtype)


def _joined(layers: Sequence[Any]) -> tuple[Tensor, Tensor | None]:
    if len(layers) == 1:
        return layers[0].weight, layers[0].bias
    return torch.cat([each.weight for each in layers]), torch.cat([each.bias for each in layers])


def _may_pack(layer: Any) -> bool:
    is_cast = torch.is_autocast_enabled(layer.weight.device.type)
    return not (layer.training or torch.is_grad_enabled() or is_cast)


def product(*layers: Any) -> Product:
    """The outputs of linear layers side by side. The first of them keeps the packed weights."""
    if not _may_pack(layers[0]):
        weight, bias = _joined(layers)
        return lambda x: F.linear(x, weight, bias)
    precision, packed = layers[0].precision, vars(layers[0]).setdefault("_packed", {})
    state = precision, [(layer.weight._version, layer.weight.data_ptr()) for layer in layers]
    if len(layers) not in packed or packed[len(layers)][0] != state:
        weight, bias = _joined(layers)
        weight, bias = weight.detach(), None if bias is None else bias.detach()
        if precision == "int8":
            multiply = int8_product(weight, bias)
        else:
            dtype = torch.bfloat16 if precision == "bf16" else weight.dtype
            multiply = _float_product(weight, bias, dtype)
        packed[len(layers)] = state, multiply
    return packed[len(layers)][1]


def stored_dtype(layer: Any) -> torch.dtype:
    """Attention's time goes in reading keys and values, so they are rounded when weights are."""
    return layer.weight.dtype if layer.precision == "fp32" else torch.bfloat16


class PackedLinear(nn.Linear):
    precision = "fp32"

    def train(self, mode: bool = True) -> Self:
        if mode:  # fused optimizers change a weight and leave its version as it is
            vars(self).pop("_packed", None)
        return super().train(mode)

    def forward(self, x: Tensor) -> Tensor:
        return product(self)(x)


def make_packable(model: nn.Module) -> None:
    for module in model.modules():
        if type(module) is nn.Linear:
            module.__class__ = PackedLinear


def set_precision(model: nn.Module, precision: str) -> None:
    for module in model.modules():
        if isinstance(module, PackedLinear) and module.out_features >= MIN_OUTPUTS:
            module.precision = precision
