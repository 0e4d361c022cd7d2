"""Clipped n-gram matches for many pairs of sequences at once, for chrF and PARENT.

Counting with a dictionary for each pair takes a minute on a large test set.
"""

import numpy as np

PAIRS_AT_ONCE = 256  # small sorts stay in the processor's cache


def shared_ngrams(
    symbols: np.ndarray, lengths: np.ndarray, max_order: int, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """How many n-grams each pair shares, and their total weight: both [pairs, max_order].

    `symbols` holds text 0, reference 0, text 1 and so on, end to end; `lengths` is [pairs, 2].
    An n-gram weighs the mean of its symbols' `weights`, and equal n-grams of a pair weigh the same.
    """
    counts, weighted = np.zeros((2, len(lengths), max_order))
    sequence = np.repeat(np.arange(lengths.size), lengths.ravel())
    room = np.cumsum(lengths.ravel())[sequence] - np.arange(len(symbols))
    running = np.zeros(len(symbols) + 1) if weights is None else np.cumsum([0, *weights])
    base = int(symbols.max(initial=0)) + 1
    starts, groups = np.arange(len(symbols)), sequence // 2
    for order in range(1, max_order + 1):
        fits = room[starts] >= order
        starts, groups = starts[fits], groups[fits]
        keys, groups = np.unique(groups * base + symbols[starts + order - 1], return_inverse=True)
        in_reference = np.bincount(groups, sequence[starts] % 2, len(keys))
        shared = np.minimum(in_reference, np.bincount(groups) - in_reference)
        example = np.empty(len(keys), dtype=int)
        example[groups] = starts
        pair, weight = sequence[example] // 2, (running[example + order] - running[example]) / order
        counts[:, order - 1] = np.bincount(pair, shared, len(lengths))
        weighted[:, order - 1] = np.bincount(pair, shared * weight, len(lengths))
        # Only an n-gram that both sides hold can grow into a longer one that both hold.
        grows = shared[groups] > 0
        starts, groups = starts[grows], groups[grows]
    return counts, weighted
