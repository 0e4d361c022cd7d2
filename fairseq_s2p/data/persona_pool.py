"""The unpaired persona samples, and the plain references as one more voice."""

from pathlib import Path

import numpy as np

from fairseq_s2p.data.profiles import MAX_SAMPLE_TOKENS, PLAIN_LABEL
from fairseq_s2p.data.splits import load_part, load_profiles
from fairseq_s2p.text.subwords import EOS


class PersonaPool:
    def __init__(self, directory: Path) -> None:
        self._plain_texts = load_part(directory, "train", "text")
        self._texts = load_part(directory, "persona", "text")
        self._profiles = load_profiles(directory, "persona")
        labels = self._profiles[:, 0]
        self.labels = int(labels.max()) + 1
        self._rows = [np.flatnonzero(labels == label) for label in range(self.labels)]
        self._rows[PLAIN_LABEL] = np.arange(len(self._plain_texts))

    def sample(self, label: int, draw: float) -> tuple[list[int], list[int]]:
        """The tokens, and the sex and age codes, of the sample at `draw` in [0, 1)."""
        row = self._rows[label][int(draw * len(self._rows[label]))]
        if label == PLAIN_LABEL:
            return [*self._plain_texts[row][:-1][: MAX_SAMPLE_TOKENS - 1].tolist(), EOS], [0, 0]
        return self._texts[row].tolist(), self._profiles[row, 1:].tolist()

    def spread(self, label: int, most: int) -> list[tuple[list[int], list[int]]]:
        """Up to `most` evenly spaced samples of one voice."""
        count = min(most, len(self._rows[label]))
        return [self.sample(label, (index + 0.5) / count) for index in range(count)]
