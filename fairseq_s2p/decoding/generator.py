"""fairseq's beam generator, with a voice, the paper's length penalty and the table's facts."""

from collections.abc import Sequence
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.search import BeamSearch, Sampling
from fairseq.sequence_generator import EnsembleModel, SequenceGenerator
from torch import Tensor

from fairseq_s2p.data.codec import TableCodec
from fairseq_s2p.data.manifest import SplitSize
from fairseq_s2p.data.splits import pad_rows
from fairseq_s2p.decoding.batches import batches
from fairseq_s2p.decoding.beam import BlockBeamSearch
from fairseq_s2p.decoding.fact_search import Effort, FactSearch
from fairseq_s2p.decoding.ranking import (
    Hypothesis,
    Rater,
    best_of_each_first,
    hypothesis,
    is_flawless,
    length_penalty,
    ranked,
)
from fairseq_s2p.decoding.sampling import SeededSampling
from fairseq_s2p.decoding.voicing import Speaker
from fairseq_s2p.errors import InputError
from fairseq_s2p.models.decoder import CopyingDecoder
from fairseq_s2p.text.subwords import BOS, EOS, FIRST_PIECE, PAD, UNK

# A search is over once no other text would win even if this many more tokens cost nothing.
FREE_TOKENS = 5


class _LogProbs(Tensor):
    """fairseq masks `lprobs != lprobs` at every step, in up to a tenth of a CPU's time."""

    __torch_function__: Any = torch._C._disabled_torch_function_impl

    def __ne__(self, other: object) -> Any:
        if other is self and self.is_cpu and not self.sum().isnan():
            return False  # as an index, it selects nothing
        return super().__ne__(other)


class _Models(EnsembleModel):
    def forward_decoder(
        self, tokens: Tensor, memories: list[Any], states: list[Any], temperature: float
    ) -> tuple[Tensor, None]:
        """Our decoder gives log-probabilities, which fairseq would normalize a second time."""
        decoder = self.single_model.decoder
        if self.models_size > 1 or temperature != 1 or not isinstance(decoder, CopyingDecoder):
            return super().forward_decoder(tokens, memories, states, temperature)
        lprobs, _ = decoder.forward(tokens, memories[0], states[0])
        return lprobs[:, -1].as_subclass(_LogProbs), None


class TableGenerator(SequenceGenerator):
    def __init__(
        self,
        models: Sequence[Any],
        dictionary: Dictionary,
        *,
        codec: TableCodec,
        training: SplitSize,
        alpha: float | None,
        keep_facts: bool,
        nbest: int,
        **options: Any,
    ) -> None:
        """With `alpha` None, scores are normalized as fairseq does it."""
        super().__init__(_Models(models), dictionary, **options)
        self.codec = codec
        self.alpha = alpha
        self.nbest = nbest
        self.token_indices_to_suppress = torch.tensor([BOS, *range(UNK, FIRST_PIECE)])
        self.search: Any
        self._keeps_facts = keep_facts
        self._rater = Rater(codec, training, self._length_penalty)
        self._sampling = None
        if type(self.search) is BeamSearch:
            self.search = BlockBeamSearch(dictionary)
        if isinstance(self.search, Sampling):
            self.search = self._sampling = SeededSampling(dictionary, self.search)
        if keep_facts:
            self.search = FactSearch(self.search, dictionary, codec, training)

    @torch.no_grad()
    def generate(
        self, models: Sequence[Any], sample: dict[str, Any], *, speaker: Speaker, **options: Any
    ) -> list[list[Hypothesis]]:
        """Takes any number of rows, and makes its own batches of them."""
        if speaker.ban.has_words and not self._keeps_facts:
            raise InputError("--ban is enforced by the fact search, which is off")
        prefixes = options.get("prefix_tokens")
        source = sample["net_input"]["src_tokens"].cpu().numpy()
        rows = [tuple(row[row != PAD].tolist()) for row in source]
        # A file with several references repeats its tables.
        distinct = list(dict.fromkeys(rows)) if prefixes is None else rows
        attempts = [
            self._write(distinct, speaker, attempt, prefixes)
            for attempt in range(self.nbest if speaker.repertoire.plans else 1)
        ]
        merged = [best_of_each_first(found) for found in zip(*attempts, strict=True)]
        if prefixes is None:
            by_table = dict(zip(distinct, merged, strict=True))
            merged = [by_table[row] for row in rows]
        # fairseq's commands convert these scores in place.
        return [
            [found | {"positional_scores": found["positional_scores"].clone()} for found in row]
            for row in merged
        ]

    def finalize_hypos(
        self,
        step: int,
        beams: Tensor,
        eos_scores: Tensor,
        tokens: Tensor,
        scores: Tensor,
        finalized: list[list[Hypothesis]],
        finished: list[bool],
        *others: Any,
    ) -> list[int]:
        """fairseq's, on the CPU, since it reads each text; and it may end a search sooner."""
        rows = [row for row, is_done in enumerate(finished) if not is_done]
        so_far = beams, eos_scores, tokens[:, : step + 2], scores[:, : step + 1]
        done: list[int] = super().finalize_hypos(
            step, *(each.cpu() for each in so_far), finalized, finished, *others
        )
        if self._keeps_facts and self.nbest == 1:
            leading = self.search.leading_totals()
            penalty = self._length_penalty(step + 1 + FREE_TOKENS)
            for place in sorted({*(beams // self.beam_size).tolist()} - {*done}):
                row = rows[place]
                best = max(finalized[row], key=self._rater.score)
                is_decided = self._rater.score(best) > leading[place] / penalty
                if is_decided and is_flawless(self._rate(best, row)):
                    finished[row] = True
                    done.append(place)
        return done

    @torch.inference_mode()
    def _write(
        self, rows: Sequence[Sequence[int]], speaker: Speaker, attempt: int, prefixes: Tensor | None
    ) -> list[list[Hypothesis]]:
        tables = [self.codec.decode(row)[0] for row in rows]
        sources = [
            [*row[:-1], *self.codec.encode((), speaker.habits(table, row, attempt))]
            for table, row in zip(tables, rows, strict=True)
        ]
        results: list[list[Hypothesis]] = [[] for _ in rows]
        pending = {index: len(source) for index, source in enumerate(sources)}
        token_cost = self.beam_size * self._weight.size(1)
        # Only a row's best text earns it another search, so none of several may be given up on.
        for effort in Effort if self.nbest == 1 else (Effort.PATIENT, Effort.STRICT):
            for batch in list(batches(pending, token_cost, self._weight.is_cpu)):
                if self._sampling is not None:
                    own = [speaker.seed, speaker.voice.label, attempt]
                    self._sampling.begin([[*own, *rows[index]] for index in batch])
                self._tables, self._ban = [tables[index] for index in batch], speaker.ban
                prefix = None if prefixes is None else prefixes[batch]
                found = self._search([sources[index] for index in batch], speaker, prefix, effort)
                for index, hypotheses in zip(batch, found, strict=True):
                    results[index] = ranked(results[index] + hypotheses)
                    if results[index] and not results[index][0]["gaps"]:
                        del pending[index]
        # Only a model that can say nothing else is left with no text; `missing` then shows it.
        return [
            found or [self._rater.rate(hypothesis([EOS], torch.zeros(1)), table, speaker.ban)]
            for table, found in zip(tables, results, strict=True)
        ]

    def _search(
        self, sources: list[list[int]], speaker: Speaker, prefixes: Tensor | None, effort: Effort
    ) -> list[list[Hypothesis]]:
        source = pad_rows(sources).to(self._weight.device)
        if self._keeps_facts:
            limit = min(int(self.max_len_a * source.size(1) + self.max_len_b), self.max_len - 1)
            self.search.begin(source, self._tables, limit, effort, speaker.ban)
        lengths = (source != PAD).sum(dim=1)
        net_input = {"src_tokens": source, "src_lengths": lengths, "voice": speaker.voice}
        results = self._generate({"net_input": net_input}, prefixes)
        for row, found in enumerate(results):
            if self.nbest == 1 and found:
                best = self._rate(max(found, key=self._rater.score), row)
                found[:] = [best] if is_flawless(best) else found
            gaps = [self._rate(each, row)["gaps"] for each in found]
            if self._keeps_facts and all(gaps):
                found += [self._rate(hypothesis(*text), row) for text in self.search.refused[row]]
        return results

    def _rate(self, found: Hypothesis, row: int) -> Hypothesis:
        return self._rater.rate(found, self._tables[row] if self._keeps_facts else None, self._ban)

    def _length_penalty(self, length: int) -> float:
        if not self.normalize_scores:
            return 1.0
        if self.alpha is None:
            return length**self.len_penalty
        return length_penalty(length, self.alpha)

    @property
    def _weight(self) -> Tensor:
        """vocabulary x width"""
        return self.model.single_model.decoder.output_projection.weight
