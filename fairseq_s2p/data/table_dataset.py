"""Tables as they are, for validation and generation."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from fairseq.data import FairseqDataset
from torch import Tensor

from fairseq_s2p.data.splits import collate


class TableDataset(FairseqDataset):
    """Batches keep the input's order, and so fairseq-generate prints in it."""

    def __init__(
        self, tables: Sequence[Tensor], texts: Sequence[Tensor] | None = None, split: str = ""
    ) -> None:
        self.tables = tables
        self.texts = texts
        self.split = split

    def __len__(self) -> int:
        return len(self.tables)

    def __getitem__(self, index: int) -> int:
        return int(index)

    def size(self, index: int) -> tuple[int, int]:
        return len(self.tables[index]), 0 if self.texts is None else len(self.texts[index])

    def num_tokens(self, index: int) -> int:
        return max(self.size(index))

    def collater(self, rows: list[int]) -> dict[str, Any]:
        if not rows:
            return {}
        texts = None if self.texts is None else [self.texts[row].tolist() for row in rows]
        tables = [self.tables[row].tolist() for row in rows]
        return collate(rows, tables, texts) | {"split": self.split}

    @functools.cached_property
    def rows_by_table(self) -> list[list[int]]:
        """The rows of each distinct table, in a fixed random order of the tables."""
        groups: dict[bytes, list[int]] = {}
        for row in range(len(self)):
            groups.setdefault(self.tables[row].numpy().tobytes(), []).append(row)
        rows = list(groups.values())
        return [rows[index] for index in np.random.default_rng(0).permutation(len(rows))]
