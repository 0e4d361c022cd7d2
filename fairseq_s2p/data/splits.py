"""Reads the binarized splits of a prepared directory."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.data import data_utils
from torch import Tensor

from fairseq_s2p.data.manifest import split_path
from fairseq_s2p.errors import InputError
from fairseq_s2p.text.subwords import EOS, PAD


def load_part(directory: Path, split: str, part: str) -> Any:
    """One of fairseq's indexed datasets: `sizes`, and a tensor for each row."""
    path = split_path(directory, split, part)
    dataset = data_utils.load_indexed_dataset(str(path))
    if dataset is None:
        hint = "; give `s2p prepare` a --test file" if split == "test" else ""
        raise InputError(f"{directory} has no {split!r} split{hint}")
    return dataset


def load_profiles(directory: Path, split: str) -> np.ndarray:
    """Label, sex and age of each row: rows x 3."""
    return np.stack([row.numpy() for row in load_part(directory, split, "profile")])


def pad_rows(rows: Sequence[Sequence[int]]) -> Tensor:
    batch = np.full((len(rows), max(map(len, rows), default=1)), PAD, dtype=np.int64)
    for padded, row in zip(batch, rows, strict=True):
        padded[: len(row)] = row
    return torch.from_numpy(batch)


def shift_right(target: Tensor, start: int = EOS) -> Tensor:
    """The decoder's input for a padded target."""
    shifted = target.roll(1, dims=1)
    shifted[:, 0] = start
    return shifted.masked_fill(target == PAD, PAD)


def collate(
    ids: Sequence[int], tables: Sequence[Sequence[int]], texts: Sequence[Sequence[int]] | None
) -> dict[str, Any]:
    """A batch with the keys that fairseq's commands expect."""
    lengths = torch.tensor([len(table) for table in tables])
    net_input = {"src_tokens": pad_rows(tables), "src_lengths": lengths}
    target = None if texts is None else pad_rows(texts)
    if target is not None:
        net_input["prev_output_tokens"] = shift_right(target)
    return {
        "id": torch.tensor(ids),
        "nsentences": len(ids),
        "ntokens": sum(map(len, texts or tables)),
        "net_input": net_input,
        "target": target,
    }
