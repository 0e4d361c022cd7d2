"""Which reduced precision this machine is fast at, and running a model in it."""

import warnings
from contextlib import AbstractContextManager

import torch
from torch import nn

from fairseq_s2p.errors import InputError

PRECISIONS = ("auto", "fp32", "bf16", "int8")


def has_fast_bf16(cuda: bool) -> bool:
    if cuda:
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()


def autocast(device: torch.device, enabled: bool) -> AbstractContextManager[object]:
    """bf16 products over fp32 weights. When not enabled, fairseq's own --amp stays in force."""
    if enabled:
        return torch.autocast(device.type, dtype=torch.bfloat16)
    return torch.autocast(device.type, enabled=torch.is_autocast_enabled(device.type))


def quantize_decoder(model: nn.Module) -> None:
    """Put the decoder's feed-forward and output products in int8."""
    if next(model.parameters()).device.type != "cpu":
        raise InputError("--precision int8 runs on the CPU only")
    names = {
        name
        for name, _ in model.named_modules()
        if name.startswith("decoder.") and name.endswith((".fc1", ".fc2", ".output_projection"))
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # torch points to torchao, which needs torch.compile
        torch.ao.quantization.quantize_dynamic(model, names, inplace=True)
