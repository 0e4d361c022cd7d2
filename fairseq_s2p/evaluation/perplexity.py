"""Perplexity under a language model that is not the generator."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from fairseq_s2p.evaluation.ngram_model import NgramModel
from fairseq_s2p.evaluation.statistics import NotComputable, Statistics
from fairseq_s2p.evaluation.system import System
from fairseq_s2p.evaluation.yardstick import Yardstick

NGRAM = "ngram"


class LanguageModel(Protocol):
    signature: str

    def surprisals(self, texts: Sequence[str]) -> list[tuple[float, int]]:
        """Each text's negative log-probability in nats, and its number of tokens."""


class Perplexity:
    """`name` is "ngram", a Hugging Face model's name or folder, or None for the default."""

    def __init__(self, name: str | None, yardstick: Yardstick):
        self._name = name or (NGRAM if yardstick.language == "zh" else None)
        self._yardstick = yardstick

    @cached_property
    def model(self) -> LanguageModel:
        if self._name is None:
            raise NotComputable(
                "no language model was named; give --lm gpt2 (a 550 MB download) or --lm ngram"
            )
        if self._name != NGRAM:
            from fairseq_s2p.evaluation.causal_model import CausalModel

            return CausalModel(self._name)
        yardstick = self._yardstick
        texts, source = yardstick.plain_texts, yardstick.source
        try:
            texts = texts + [sample.text for sample in yardstick.samples]
            source += " and the judge's text"
        except NotComputable:
            pass  # the signature then names the plain texts alone
        return NgramModel(texts, yardstick.language, source)

    def __call__(self, system: System) -> Statistics:
        texts = list(dict.fromkeys(filter(None, system.texts)))
        found = dict(zip(texts, self.model.surprisals(texts), strict=True))
        return Statistics(
            np.array([found.get(text, (0, 0)) for text in system.texts]),
            self.model.signature,
            lambda sums: math.exp(sums[0] / sums[1]) if sums[1] else math.nan,
            if_undefined="every text is empty",
        )
