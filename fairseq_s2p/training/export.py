"""Turns a finished run into a model directory that needs nothing else."""

import shutil
from pathlib import Path

import torch

from fairseq_s2p.data.manifest import CHECKPOINT_FILE, LOG_FILE, MODEL_FILES
from fairseq_s2p.errors import InputError
from fairseq_s2p.tables.files import staged


def export_model(data: Path, run: Path, out: Path) -> None:
    # Without validation there is no best checkpoint.
    saved = [
        run / name for name in (CHECKPOINT_FILE, "checkpoint_last.pt") if (run / name).exists()
    ]
    if not saved:
        raise InputError(f"{run}: training saved no checkpoint")
    checkpoint = torch.load(saved[0], map_location="cpu", weights_only=True)
    checkpoint.pop("last_optimizer_state", None)
    with staged(out) as directory:
        directory.mkdir()
        torch.save(checkpoint, directory / CHECKPOINT_FILE)
        shutil.copyfile(run / LOG_FILE, directory / LOG_FILE)
        for name in MODEL_FILES:
            shutil.copyfile(data / name, directory / name)
