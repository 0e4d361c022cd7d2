"""Finds the tokens that would make a text repeat a long run of itself."""

import re

import torch
from torch import Tensor

from fairseq_s2p.text.language import count_han
from fairseq_s2p.text.subwords import BYTES, FIRST_PIECE, Subwords

# A loop is five words or marks, or eight Chinese characters.
LOOP_WEIGHT = 40
WORD_WEIGHT, CHARACTER_WEIGHT = 8, 5
WINDOW = 12


class LoopFinder:
    def __init__(self, subwords: Subwords) -> None:
        def weight(piece: str) -> int:
            if not subwords.prefix:
                return CHARACTER_WEIGHT * max(count_han(piece), 1)
            return WORD_WEIGHT * len(re.findall(r"▁\w|[^\w▁'’]", piece))

        self._weights = torch.tensor([weight(piece) for piece in subwords.pieces])
        self._weights[: FIRST_PIECE + BYTES] = 0

    def __call__(self, written: Tensor) -> list[tuple[int, int]]:
        """Each (beam, token) that completes a loop; `written` is beams x steps."""
        weights = self._weights = self._weights.to(written.device)
        window = min(WINDOW, written.size(1) - 1)
        if window < 2:
            return []
        following = written[:, 1:]
        own = weights.take(following)
        may_loop = (written[:, :-1] == written[:, -1:]) | (own >= LOOP_WEIGHT)
        beams, places = may_loop.nonzero(as_tuple=True)
        # For each such position: the tokens before it, nearest first, against the latest ones.
        before = torch.nn.functional.pad(written[:, :-1], (window - 1, 0), value=-1)
        latest = written[beams, -window:].flip(1)
        same = (before.unfold(1, window, 1)[beams, places].flip(1) == latest).cumprod(dim=1)
        repeated = (same * weights.take(latest)).sum(dim=1) + own[beams, places]
        loops = (repeated >= LOOP_WEIGHT) | same[:, -1].bool()
        return list(
            zip(beams[loops].tolist(), following[beams, places][loops].tolist(), strict=True)
        )
