"""Linear layers that, outside training, multiply with weights packed for this processor."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

Product = Callable[[Tensor], Tensor]

# Narrower layers cost nothing, and give scores that rounding would hurt.
MIN_OUTPUTS = 32
USUAL_ROWS = 160
FEW_MULTIPLICATIONS = 1_000_000  # and it takes longer to call oneDNN than to do them


def _int8_product(weight: Tensor, bias: Tensor | None) -> Product:
    from fairseq_s2p.models import kernels  # importing Numba takes half a second

    def in_int8(x: Tensor) -> tuple[Tensor, np.ndarray]:
        rows = x.float().contiguous().view(-1, x.size(-1))
        rounded, scales = torch.empty_like(rows, dtype=torch.int8), np.empty(len(rows), np.float32)
        kernels.round_rows(rows.numpy(), rounded.numpy(), scales)
        return rounded, scales

    rounded_weight, weight_scales = in_int8(weight)
    packed = rounded_weight.T.contiguous()
    added = np.zeros_like(weight_scales) if bias is None else bias.float().numpy()

    def multiply(x: Tensor) -> Tensor:
        rows, scales = in_int8(x)
        y = torch._int_mm(rows, packed).view(torch.float32)
        kernels.scale_sums(y.numpy(), scales, weight_scales, added)
        return y.view(*x.shape[:-1], -1).to(x.dtype)

    return multiply


def _float_product(weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> Product:
    weight, bias = weight.to(dtype), None if bias is None else bias.to(dtype)
    # On an AMD processor, torch's usual product runs at under half the speed of oneDNN's.
    if weight.is_cpu and dtype == torch.float32 and torch.backends.mkldnn.is_available():
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, USUAL_ROWS)
        return lambda x: (
            torch.ops.mkldnn._linear_pointwise(x, packed, bias, "none", [], "")
            if x.numel() * len(weight) > FEW_MULTIPLICATIONS
            else F.linear(x, weight, bias)
        )
    return lambda x: F.linear(x.to(dtype), weight, bias).to(x.dtype)


def _joined(parts: list[Tensor]) -> Tensor:
    return parts[0].detach() if len(parts) == 1 else torch.cat(parts).detach()


def product(*layers: Any) -> Product:
    """The outputs of linear layers side by side. The first of them keeps the packed weights."""
    precision, packed = layers[0].precision, vars(layers[0]).setdefault("_packed", {})
    state = precision, [(layer.weight._version, layer.weight.data_ptr()) for layer in layers]
    if len(layers) not in packed or packed[len(layers)][0] != state:
        weight = _joined([layer.weight for layer in layers])
        bias = None if layers[0].bias is None else _joined([layer.bias for layer in layers])
        if precision == "int8":
            multiply = _int8_product(weight, bias)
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
        if self.training or torch.is_grad_enabled() or x.dtype != self.weight.dtype:
            return super().forward(x)
        return product(self)(x)


def make_packable(model: nn.Module) -> None:
    for module in model.modules():
        if type(module) is nn.Linear:
            module.__class__ = PackedLinear


def set_precision(model: nn.Module, precision: str) -> None:
    for module in model.modules():
        if isinstance(module, PackedLinear) and module.out_features >= MIN_OUTPUTS:
            module.precision = precision
