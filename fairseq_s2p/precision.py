"""Which reduced precision this machine is fast at, and running a model in it."""

import logging
from contextlib import AbstractContextManager
from typing import Any

import torch

from fairseq_s2p.errors import InputError
from fairseq_s2p.models.integers import has_int8

logger = logging.getLogger(__name__)

# A narrower model gains little from int8.
MIN_ROUNDED_WIDTH = 128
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


def generation_precision(asked: str, model: Any) -> str:
    weight = model.decoder.output_projection.weight  # vocabulary x width
    if not weight.is_cpu:
        if asked == "int8":
            raise InputError("--precision int8 runs on the CPU only")
        return "fp32" if asked == "auto" else asked  # a GPU's time goes in launching its kernels
    if asked == "auto":
        is_wide = weight.size(1) >= MIN_ROUNDED_WIDTH and weight.dtype == torch.float32
        return "int8" if is_wide and has_int8() else "fp32"
    if asked == "int8" and not has_int8():
        logger.warning("int8 needs a processor with AVX2, so fp32 is used")
        return "fp32"
    return asked
