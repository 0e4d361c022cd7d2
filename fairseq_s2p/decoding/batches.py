"""Divides the rows of a search into batches."""

import math
from collections.abc import Iterator, Mapping

# A batch's source tokens x beams x the model's width. A CPU is fastest while a batch fits its
# cache, and a GPU with the fewest launches.
CPU_BATCH, GPU_BATCH = 7_000_000, 64_000_000
SHORTEST_SOURCE = 32  # a shorter one takes as much memory, for its text


def batches(lengths: Mapping[int, int], token_cost: int, on_cpu: bool) -> Iterator[list[int]]:
    """Rows of like length together. All are of about one size, since a small last batch would
    take nearly as long as the others."""
    usual = CPU_BATCH if on_cpu else GPU_BATCH
    rows = sorted(lengths, key=lengths.__getitem__)
    sizes = [max(lengths[row], SHORTEST_SOURCE) for row in rows]
    share = sum(sizes) / max(math.ceil(sum(sizes) * token_cost / usual), 1)
    batch: list[int] = []
    longest = 0
    for row, size in zip(rows, sizes, strict=True):
        is_full = len(batch) * longest >= share
        if batch and (is_full or (len(batch) + 1) * size * token_cost > 2 * usual):
            yield batch
            batch = []
        batch.append(row)
        longest = size
    if batch:
        yield batch
