"""A search that keeps the table's facts, around any of fairseq's strategies."""

import math
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto

import torch
from fairseq.data import Dictionary
from fairseq.search import BeamSearch, Search
from torch import Tensor

from fairseq_s2p.data.codec import TableCodec
from fairseq_s2p.data.manifest import SplitSize
from fairseq_s2p.decoding.brevity import BrevityPenalty
from fairseq_s2p.decoding.endings import EarlyEndBlocker
from fairseq_s2p.decoding.grammar import CapitalRule, PairedConjunctionRule
from fairseq_s2p.decoding.loops import LoopFinder
from fairseq_s2p.decoding.repeats import RepeatPenalty
from fairseq_s2p.decoding.row_facts import RowFacts, invention_finder
from fairseq_s2p.models.layout import Layout
from fairseq_s2p.tables.records import Table
from fairseq_s2p.text.bans import Ban
from fairseq_s2p.text.subwords import EOS

Candidates = tuple[Tensor, Tensor, Tensor]  # scores, tokens and beams, each rows x candidates
Change = tuple[int, int, float]  # a beam, a token, and what to add to its log-probability

# In nats. The pull is enough to choose among likely words, and not to break a sentence.
INVENTION_PENALTY = 12.0
ARTICLE_PENALTY = 6.0
PULL_TO_UNSAID = 3.0
MAX_ROUNDS = 12
# For each beam. A text that has tried to end more often than this seldom gets to its fact.
QUICK_REFUSALS = 3


class Effort(Enum):
    """The searches that a row gets, in this order, until one gives a text with no gap."""

    QUICK = auto()  # gives up on a text that keeps trying to end
    # Draws the text to unsaid values, and checks each token for an invention or a banned word.
    STRICT = auto()
    PATIENT = auto()  # waits for the fact, though the text may ramble on its way there


class FactSearch(Search):
    """No text ends while a due cell is unsaid, and none loops."""

    def __init__(
        self, strategy: Search, dictionary: Dictionary, codec: TableCodec, training: SplitSize
    ) -> None:
        super().__init__(dictionary)
        self.strategy = strategy
        self.codec = codec
        self._find_loops = LoopFinder(codec.subwords)
        pieces, counts = codec.subwords.pieces, dictionary.count
        self._penalties: list[Callable[[Tensor, Tensor, Layout], None]] = [
            BrevityPenalty(codec, training),
            RepeatPenalty(pieces, counts, training),
            CapitalRule(pieces, counts) if codec.subwords.prefix else PairedConjunctionRule(pieces),
        ]
        self._block_early_ends = EarlyEndBlocker(codec.subwords, training)
        self._invented = invention_finder(codec.matcher, training)

    def begin(
        self, source: Tensor, tables: Sequence[Table], max_len: int, effort: Effort, ban: Ban
    ) -> None:
        self._layout = Layout.of(source)
        self._by_beam: tuple[list[RowFacts], Layout] = [], self._layout
        self._rows = [RowFacts(table, self.codec, self._invented, ban) for table in tables]
        # For each row, the texts that were not let end and their running scores, as a last resort.
        self.refused: list[list[tuple[list[int], Tensor]]] = [[] for _ in tables]
        self._max_len = max_len
        self._strict, self._quick = effort is Effort.STRICT, effort is Effort.QUICK

    def step(
        self,
        step: int,
        lprobs: Tensor,
        scores: Tensor,
        prev_output_tokens: Tensor,
        original_batch_idxs: Tensor,
    ) -> Candidates:
        def candidates() -> Candidates:
            own = lprobs if isinstance(self.strategy, BeamSearch) else lprobs.clone()
            return self.strategy.step(step, own, scores, prev_output_tokens, original_batch_idxs)

        if step >= self._max_len:
            self._latest = candidates()
            return self._latest
        numbers, beam_size = original_batch_idxs.tolist(), lprobs.size(1)
        if len(self._by_beam[0]) != len(numbers) * beam_size:
            of_beam = original_batch_idxs.repeat_interleave(beam_size)
            self._by_beam = [self._rows[n] for n in of_beam.tolist()], self._layout.select(of_beam)
        rows, layout = self._by_beam
        by_beam, written = lprobs.view(len(rows), -1), prev_output_tokens[:, 1:].tolist()
        self._block_early_ends(by_beam, prev_output_tokens)
        for penalize in self._penalties:
            penalize(by_beam, prev_output_tokens, layout)
        loops = [
            (beam, token, -math.inf)
            for beam, token in self._find_loops(prev_output_tokens)
            if not rows[beam].goes_on_copying(written[beam], token)
        ]
        articles = [
            (beam, first, -ARTICLE_PENALTY)
            for beam, (row, ids) in enumerate(zip(rows, written, strict=True))
            if ids and ids[-1] in row.wrong_articles
            for article, firsts in row.wrong_articles[ids[-1]]
            if ids[-len(article) :] == article
            for first in firsts
        ]
        _add(by_beam, loops + articles)
        if self._strict:
            _add(by_beam, list(_pulls_to_unsaid(rows, written)))

        checked: set[tuple[int, int]] = set()
        patience = QUICK_REFUSALS * beam_size if self._quick else math.inf
        goes_on = [len(self.refused[number]) < patience for number in numbers]
        rounds = 0
        while True:
            found = totals, tokens, beams = candidates()
            suspect = totals.isfinite() & self._to_check(tokens == EOS, beam_size)
            suspect_beams = suspect.nonzero()[:, 0] * beam_size + beams[suspect]
            moves = set(zip(suspect_beams.tolist(), tokens[suspect].tolist(), strict=True))
            changes, refused = [], []
            for beam, token in sorted(moves - checked):
                must_wait = token == EOS and goes_on[beam // beam_size]
                if must_wait and not rows[beam].may_end(written[beam]):
                    refused.append(beam)
                    changes.append((beam, token, -math.inf))
                elif self._strict and rows[beam].is_banned(written[beam], token):
                    changes.append((beam, token, -math.inf))
                elif (
                    token != EOS
                    and rounds < MAX_ROUNDS
                    and rows[beam].invents(written[beam], token)
                ):
                    changes.append((beam, token, -INVENTION_PENALTY))
            if not changes:
                self._latest = found
                return found
            if refused:
                running, ending = scores.flatten(0, 1)[refused], by_beam[refused, EOS]
                running = torch.cat([running, (running[:, -1:].sum(dim=1) + ending)[:, None]], 1)
                for beam, own in zip(refused, running.cpu(), strict=True):
                    self.refused[numbers[beam // beam_size]].append(([*written[beam], EOS], own))
            _add(by_beam, changes)
            checked |= moves
            rounds += 1

    def _to_check(self, is_end: Tensor, beam_size: int) -> Tensor:
        """fairseq ends a text only from the first `beam_size` candidates, and goes on with as
        many of the others."""
        ends = is_end & (torch.arange(is_end.size(1), device=is_end.device) < beam_size)
        if not self._strict:
            return ends
        return ends | (~is_end & ((~is_end).cumsum(dim=1) <= beam_size))

    def leading_totals(self) -> list[float]:
        """For each row of the latest step, the log-probability of its best text that goes on."""
        totals, tokens, _ = self._latest
        return totals.masked_fill(tokens == EOS, -math.inf).amax(dim=1).tolist()


def _add(lprobs: Tensor, changes: Sequence[Change]) -> None:
    """Never above certainty, so that beginning a value again and again earns nothing."""
    if changes:
        beams, tokens, amounts = (
            torch.tensor(each).to(lprobs.device) for each in zip(*changes, strict=True)
        )
        lprobs.index_put_((beams, tokens), amounts.to(lprobs.dtype), accumulate=True)
        lprobs[beams, tokens] = lprobs[beams, tokens].clamp(max=0)


def _pulls_to_unsaid(rows: list[RowFacts], written: list[list[int]]) -> Iterator[Change]:
    for beam, (row, ids) in enumerate(zip(rows, written, strict=True)):
        for token, done in dict(row.next_tokens(ids)).items():
            yield beam, token, PULL_TO_UNSAID * (1 + done)
