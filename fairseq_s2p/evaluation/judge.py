"""Tells which persona a text sounds like, with its topic masked."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline

from fairseq_s2p.evaluation.statistics import NotComputable
from fairseq_s2p.evaluation.tokens import MASK, ngrams
from fairseq_s2p.evaluation.topics import Topics
from fairseq_s2p.tables.records import PersonaSample

FOLDS = 5
INVERSE_PENALTY = 10.0

# A point or comma between digits is part of a number.
_CLAUSE_END = re.compile(r"(?:[;!?，；。！？…—]|[.,:：](?!\d))+[\s\"'”’)）]*(?=\w)")


class Judge:
    accuracy_signature = f"{FOLDS}-fold cross-validation|mean of the personas"

    def __init__(self, samples: Sequence[PersonaSample], topics: Topics):
        self._topics = topics
        self._features = [self.features(sample.text) for sample in samples]
        self._labels = [sample.persona for sample in samples]
        self.personas = sorted(set(self._labels))
        if not any(self._features):
            raise NotComputable("nothing is left of the judge's text once its topic is masked")
        self._model = _classifier().fit(self._features, self._labels)
        self.signature = (
            f"judge:logistic regression, tf-idf of 1-2-grams|masked:{topics.mask_signature}"
            f"|classes:{len(self.personas)}"
        )

    def features(self, text: str) -> list[str]:
        masked = self._topics.masked(text)
        pairs = [" ".join(pair) for pair in ngrams(masked, 2) if MASK not in pair]
        return [word for word in masked if word != MASK] + pairs

    def verdicts(self, texts: Sequence[str]) -> list[str | None]:
        """Each text's persona. A text with no feature that the judge knows is in nobody's voice."""
        vectors = self._model[0].transform(map(self.features, texts))
        personas = self._model[1].predict(vectors).tolist()
        known = np.diff(vectors.indptr)
        return [name if count else None for name, count in zip(personas, known, strict=True)]

    def accuracy(self) -> float:
        """Percent right on real persona text that the judge was not fitted to."""
        if min(Counter(self._labels).values()) < FOLDS:
            raise NotComputable(f"cross-validation needs {FOLDS} sentences of each persona")
        folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
        scores = cross_val_score(
            _classifier(), self._features, self._labels, cv=folds, scoring="balanced_accuracy"
        )
        return float(100 * scores.mean())


def inner_clauses(text: str) -> str:
    """The text without its first and last clause, where an opener or a tag would sit."""
    ends = [match.end() for match in _CLAUSE_END.finditer(text)]
    return text[ends[0] : ends[-1]].strip() if ends else ""


def _classifier() -> Pipeline:
    return make_pipeline(
        # Presence, not count: saying a word five times makes no voice.
        TfidfVectorizer(analyzer=list, binary=True),
        LogisticRegression(C=INVERSE_PENALTY, class_weight="balanced", max_iter=1000),
    )
