"""Copying from the table: a pointer with a sentinel, and a record of what has been copied."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fairseq_s2p.models.layout import Layout
from fairseq_s2p.models.operations import dots, scaled_log_softmax, weighted_sums

LONG_RUN = 3
# A position's run (0 to LONG_RUN), whether it is unbroken, and whether its cell is said.
PROGRESS_KINDS = (LONG_RUN + 1) * 2 * 2
# Finite, so that a row with nothing to point at has finite gradients.
NEVER = -1e9


class Progress(NamedTuple):
    """How the text so far matches the table. Both members are batch x steps x source."""

    run: Tensor  # how many of the text's last tokens equal the value's, ending at this position
    said: Tensor  # whether this position's value has been written whole

    @classmethod
    def of(cls, written: Tensor, layout: Layout, before: "Progress | None" = None) -> "Progress":
        """`written` is batch x steps, and goes on from `before`."""
        equal = (written[:, :, None] == layout.tokens[:, None]) & layout.in_value[:, None]
        runs = equal.to(torch.int16)
        if before is not None:
            runs = torch.cat([before.run[:, -1:], runs], dim=1)
        # Runs lie on diagonals. Each round joins those that fill its reach to the run before.
        reach = 1
        while reach < min(runs.shape[1:]):
            later = runs[:, reach:, reach:]
            later += (later == reach) * runs[:, :-reach, :-reach]
            reach *= 2
        runs = runs[:, -written.size(1) :]
        complete = equal & (runs == layout.place[:, None])
        complete = complete.gather(2, layout.value_end[:, None].expand_as(complete))
        said = complete.cumsum(dim=1) > 0
        return cls(runs, said if before is None else said | before.said[:, -1:])

    def leading_to(self, layout: Layout) -> tuple[Tensor, Tensor]:
        """The run that each position would continue, and whether it began with its value.

        Only the longest run counts, or the pointer would lose its place in 1000 or "Bora Bora".
        """
        run = self.run * (self.run == self.run.amax(dim=2, keepdim=True))
        unbroken = (run == layout.place[:, None]) & layout.in_value[:, None]
        return run.clamp(max=LONG_RUN).roll(1, dims=2), unbroken.roll(1, dims=2)


class Checklist(nn.Module):
    """Tells the decoder which value it is in the middle of, and which are still unsaid."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(2 * width, width, bias=False)
        nn.init.zeros_(self.project.weight)

    def forward(self, states: Tensor, layout: Layout, progress: Progress) -> Tensor:
        """batch x source x width -> batch x steps x width"""
        run, unbroken = progress.leading_to(layout)
        current = run / (LONG_RUN + 1) + unbroken
        current = current / current.sum(dim=2, keepdim=True).clamp(min=1)
        unsaid = (layout.place == 1)[:, None] & ~progress.said
        unsaid = unsaid * (unsaid.sum(dim=2, keepdim=True) + 1).rsqrt()
        reads = weighted_sums(torch.stack([current, unsaid], dim=2).flatten(1, 2), states)
        return self.project(reads.view(*current.shape[:2], -1))


class Pointer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width)
        self.sentinel_and_bias = nn.Linear(width, 1 + PROGRESS_KINDS)
        nn.init.zeros_(self.sentinel_and_bias.weight)
        # To begin with, go on with a value that has been begun, and otherwise use the vocabulary.
        kind = torch.arange(PROGRESS_KINDS)
        with torch.no_grad():
            self.sentinel_and_bias.bias[0] = 3.0
            self.sentinel_and_bias.bias[1:] = kind // 4 + 2.0 * (kind // 2 % 2)

    def forward(
        self,
        x: Tensor,
        states: Tensor,
        layout: Layout,
        progress: Progress,
        visible: Tensor | None = None,
    ) -> Tensor:
        """Log-probabilities of the vocabulary (column 0) and of each source position.

        batch x steps x width -> batch x steps x (1 + source)
        """
        scores = dots(self.query(x), states, layout.in_value) / math.sqrt(x.size(2))
        sentinel, bias = self.sentinel_and_bias(x).float().split([1, PROGRESS_KINDS], dim=2)
        run, unbroken = progress.leading_to(layout)
        kind = 4 * run.long() + 2 * unbroken + progress.said
        copyable = (
            layout.in_value[:, None] if visible is None else layout.in_value[:, None] & visible
        )
        scores = (scores + bias.gather(2, kind)).masked_fill(~copyable, NEVER)
        return F.log_softmax(torch.cat([sentinel, scores], dim=2), dim=2)


def mixture_log_probs(logits: Tensor, pointer: Tensor, source: Tensor) -> Tensor:
    """Over the whole vocabulary. Single precision throughout: half would round small ones to 0."""
    generate, copy = pointer.split([1, source.size(1)], dim=2)
    log_probs = scaled_log_softmax(logits, generate)
    # Copying raises only the source's tokens. The positions of one token share out its gain.
    tokens, same = source[:, None].expand_as(copy), (source[:, None] == source[:, :, None]).float()
    generated = log_probs.gather(2, tokens)
    either = (generated.exp() + copy.exp() @ same).clamp(min=torch.finfo(torch.float32).tiny)
    gains = (either.log() - generated) / same.sum(dim=1, keepdim=True)
    kept = log_probs.clone() if log_probs.requires_grad else log_probs
    return kept.scatter_add_(2, tokens, gains)


def mixture_target_log_probs(generated: Tensor, pointer: Tensor, is_target: Tensor) -> Tensor:
    """The same for the target alone, in log space.

    tokens, tokens x (1 + source), tokens x source -> tokens
    """
    ways = torch.cat([generated[:, None], torch.where(is_target, 0.0, NEVER)], dim=1)
    return (pointer + ways).logsumexp(dim=1)
