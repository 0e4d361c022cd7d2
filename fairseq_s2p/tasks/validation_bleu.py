"""BLEU during validation, as counts that batches and processes can add up."""

from collections.abc import Callable, Sequence
from typing import Any

from fairseq.logging import metrics
from sacrebleu import BLEU
from torch import Tensor

from fairseq_s2p.data.table_dataset import TableDataset
from fairseq_s2p.text.subwords import Subwords

ORDERS = 4
KEYS = [
    *(f"_bleu_{kind}_{order}" for kind in ("matches", "total") for order in range(ORDERS)),
    "_bleu_length",
    "_bleu_reference_length",
]


class ValidationBleu:
    """Each chosen table is written once, at its first row, and scored against all its rows."""

    def __init__(
        self, dataset: TableDataset, tables: int, metric: BLEU, subwords: Subwords
    ) -> None:
        assert dataset.texts is not None
        self.metric = metric
        self._references = {
            rows[0]: [subwords.decode(dataset.texts[row].tolist()) for row in rows]
            for rows in dataset.rows_by_table[:tables]
        }

    def counts(
        self, sample: dict[str, Any], write: Callable[[Tensor], Sequence[str]]
    ) -> dict[str, int]:
        rows = sample["id"].tolist()
        places = [place for place, row in enumerate(rows) if row in self._references]
        if not places:
            return dict.fromkeys(KEYS, 0)
        references = [self._references[rows[place]] for place in places]
        most = max(map(len, references))
        streams = zip(*(texts + [None] * (most - len(texts)) for texts in references), strict=True)
        texts = write(sample["net_input"]["src_tokens"][places])
        score = self.metric.corpus_score(texts, list(streams))
        numbers = [*score.counts, *score.totals, score.sys_len, score.ref_len]
        return dict(zip(KEYS, numbers, strict=True))


def log_bleu(logging_outputs: Sequence[dict[str, Any]]) -> None:
    if not any(KEYS[0] in log for log in logging_outputs):
        return
    for key in KEYS:
        metrics.log_scalar_sum(key, int(sum(log.get(key, 0) for log in logging_outputs)))
    metrics.log_derived("bleu", _bleu)


def _bleu(meters: dict[str, Any]) -> float:
    *counts, length, reference_length = (int(meters[key].sum) for key in KEYS)
    score = BLEU.compute_bleu(counts[:ORDERS], counts[ORDERS:], length, reference_length, "exp")
    return round(score.score, 2)
