"""The one choice of BLEU settings, for evaluation and for validation during training."""

from sacrebleu import BLEU

from fairseq_s2p.text.language import Language


def bleu_metric(
    language: Language, tokenized: bool, lowercase: bool | None = None, tokenize: str | None = None
) -> BLEU:
    """Characters for Chinese, a tokenised corpus's own tokens, and otherwise lower-cased 13a.

    `lowercase` and `tokenize` (one of sacreBLEU's tokenizers) override that.
    """
    default = "zh" if language == "zh" else "none" if tokenized else "13a"
    return BLEU(
        tokenize=tokenize or default,
        lowercase=default == "13a" if lowercase is None else lowercase,
        force=True,
    )
