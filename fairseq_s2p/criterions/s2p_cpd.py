"""L_total = L_style + L_KL + L_S2S + (L_AE^y + L_AE^u)."""

import math
from dataclasses import dataclass
from typing import Any

from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from torch import Tensor

from fairseq_s2p.criterions.losses import baseline_loss, cross_entropy, kl_divergence, style_loss
from fairseq_s2p.models.config import option
from fairseq_s2p.models.s2p_cpd import S2PModel, TrainingOutput

# Each logged term, and the count that it is divided by in the log.
TERMS = {
    "s2s": "ntokens",
    "ae_y": "ae_y_tokens",
    "ae_u": "ae_u_tokens",
    "kl": "posterior_rows",
    "style": "nsentences",
}


@dataclass
class S2PCriterionConfig(FairseqDataclass):
    label_smoothing: float = option(0.0, "label smoothing of the three cross-entropies")
    autoencoder_weight: float = option(1.0, "weight of L_AE^y and L_AE^u")
    kl_weight: float = option(1.0, "weight of L_KL")
    style_weight: float = option(1.0, "weight of L_style")


@register_criterion("s2p_cpd", dataclass=S2PCriterionConfig)
class S2PCriterion(FairseqCriterion):
    def __init__(self, cfg: S2PCriterionConfig, task: Any) -> None:
        super().__init__(task)
        self.smoothing = cfg.label_smoothing
        self.weights = {
            "s2s": 1.0,
            "ae_y": cfg.autoencoder_weight,
            "ae_u": cfg.autoencoder_weight,
            "kl": cfg.kl_weight,
            "style": cfg.style_weight,
        }

    def forward(
        self, model: S2PModel, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        log = {"ntokens": sample["ntokens"], "nsentences": sample["nsentences"]}
        if "persona" in sample:
            output = model(
                **sample["net_input"], target=sample["target"], persona=sample["persona"]
            )
            scores, terms = output.s2s, self._terms(output, sample["persona"])
            log["ae_y_tokens"] = len(output.autoencoded_y.target)
            log["ae_u_tokens"] = len(output.autoencoded_u.target)
            log["posterior_rows"] = len(output.prior.mean)
        else:  # validation: the inference path, where only L_S2S exists
            net_input = dict(sample["net_input"])
            written = net_input.pop("prev_output_tokens")
            scores = model.decoder.score(written, sample["target"], model.encoder(**net_input))
            terms = {"s2s": cross_entropy(scores, self.smoothing)}
        loss = sum(self.weights[name] * term for name, term in terms.items())
        assert isinstance(loss, Tensor)
        log |= {name: term.detach() for name, term in terms.items()}
        log |= {"loss": loss.detach().clone(), "nll_loss": -scores.target.detach().sum()}
        return loss, sample["ntokens"], log

    def _terms(self, output: TrainingOutput, persona: dict[str, Tensor]) -> dict[str, Tensor]:
        label, negative = persona["label"], persona["negative_label"]
        return {
            "s2s": cross_entropy(output.s2s, self.smoothing),
            "ae_y": cross_entropy(output.autoencoded_y, self.smoothing),
            "ae_u": cross_entropy(output.autoencoded_u, self.smoothing),
            "kl": kl_divergence(output.prior, output.posterior),
            "style": baseline_loss(output.log_p_m, label)
            if output.log_p_b is None
            else style_loss(output.log_p_m, output.log_p_b, label, negative),
        }

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        """In bits, as fairseq's own criterions log."""

        def total(key: str) -> float:
            return float(sum(log.get(key, 0) for log in logging_outputs))

        for name, count in {"loss": "ntokens", "nll_loss": "ntokens", **TERMS}.items():
            if total(count) and any(name in log for log in logging_outputs):
                bits = total(name) / total(count) / math.log(2)
                metrics.log_scalar(name, bits, total(count), round=3)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
