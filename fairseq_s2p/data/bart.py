"""Reads a Hugging Face BART checkpoint, and fits it to a corpus. Needs the extra `pretrained`."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from fairseq_s2p.data.manifest import Pretrained
from fairseq_s2p.errors import InputError, located
from fairseq_s2p.text.language import Language
from fairseq_s2p.text.pruning import Pruned, prune
from fairseq_s2p.text.subwords import BOS, CELL, EOS, HABIT, PAD, UNK, VALUE, Subwords

logger = logging.getLogger(__name__)

ACTIVATIONS = {"gelu": "gelu", "gelu_new": "gelu_accurate", "relu": "relu"}
# A marker starts as the sign that a person would type in its place.
MARKER_SIGNS = {CELL: "|", HABIT: "~", VALUE: "="}
# How far a new piece starts from the one that it is like, in the embeddings' standard deviations.
NEW_PIECE_SPREAD = 0.5
# Beyond this many tokens a character, the tokenizer is spelling the language out in bytes.
MAX_TOKENS_A_CHARACTER = 1.3


class Bart:
    def __init__(self, name: str) -> None:
        self.name = name
        self._where = f"--pretrained {name}"
        with located(self._where):
            self._model, self._tokenizer = _load(name)
            _check(self._model, self._tokenizer)

    @property
    def description(self) -> Pretrained:
        config = self._model.config
        return Pretrained(
            name=Path(self.name).resolve().name if Path(self.name).is_dir() else self.name,
            width=config.d_model,
            encoder_layers=config.encoder_layers,
            decoder_layers=config.decoder_layers,
            encoder_heads=config.encoder_attention_heads,
            decoder_heads=config.decoder_attention_heads,
            encoder_feed_forward=config.encoder_ffn_dim,
            decoder_feed_forward=config.decoder_ffn_dim,
            activation=ACTIVATIONS[config.activation_function],
            scales_embeddings=config.scale_embedding,
        )

    def fit(
        self, texts: Sequence[str], language: Language, lower_case: bool, seed: int
    ) -> tuple[Subwords, dict[str, Tensor]]:
        """The tokenizer for these texts, and the weights with an embedding for each of its ids."""
        with located(self._where):
            pruned = prune(self._tokenizer.backend_tokenizer, texts, language, lower_case)
        checked = "".join(texts[:200])
        if len(pruned.subwords.encode(checked)) > MAX_TOKENS_A_CHARACTER * len(checked):
            logger.warning(f"{self._where}: it does not know this language; expect poor texts")
        weights = {
            name: tensor
            for name, tensor in self._model.model.state_dict().items()
            if not name.endswith("embed_tokens.weight")
        }
        weights["shared.weight"] = self._embeddings(pruned, seed)
        return pruned.subwords, weights

    def _embeddings(self, pruned: Pruned, seed: int) -> Tensor:
        tokenizer, config = self._tokenizer, self._model.config
        original = self._model.model.shared.weight.detach()
        kept = pruned.kept | {
            BOS: config.bos_token_id,
            PAD: config.pad_token_id,
            EOS: config.eos_token_id,
            UNK: tokenizer.unk_token_id,
        }
        alike = pruned.alike | {
            marker: tokenizer.encode(pruned.subwords.prefix + sign, add_special_tokens=False)[-1]
            for marker, sign in MARKER_SIGNS.items()
        }
        ids = range(len(pruned.subwords))
        embeddings = original[[kept.get(id_, alike.get(id_, kept[UNK])) for id_ in ids]]
        new = [id_ for id_ in ids if id_ not in kept]
        noise = torch.randn(len(new), config.d_model, generator=torch.Generator().manual_seed(seed))
        embeddings[new] += NEW_PIECE_SPREAD * original.std() * noise
        return embeddings


def _load(name: str) -> tuple[Any, Any]:
    try:
        import transformers
    except ImportError:
        raise InputError(
            "this needs transformers: run pip install '.[pretrained]' in the project's folder"
        ) from None
    if not Path(name).is_dir() and (Path(name).exists() or name.startswith((".", "/"))):
        raise InputError("this is not a folder")
    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        if config.model_type != "bart":
            raise InputError(f"this is a {config.model_type} model, not a BART")
        bart: Any = transformers.BartForConditionalGeneration
        model, report = bart.from_pretrained(
            name, dtype=torch.float32, weights_only=True, output_loading_info=True
        )
        # Chinese BARTs do not all name their tokenizer, and would be given the English kind.
        kind: Any = transformers.AutoTokenizer
        if _has_bert_vocabulary(name):
            kind = transformers.BertTokenizer
        tokenizer = kind.from_pretrained(name, trust_remote_code=False)
    except InputError:
        raise
    except Exception as error:  # the hub's client and each file's reader raise their own kinds
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"cannot load this model: {cause}") from None
    if missing := set(report["missing_keys"]) - {"final_logits_bias"}:
        raise InputError(f"the checkpoint lacks weights, such as {min(missing)}")
    return model, tokenizer


def _has_bert_vocabulary(name: str) -> bool:
    from transformers.utils import cached_file

    try:
        return cached_file(name, "vocab.txt") is not None
    except OSError:
        return False


def _check(model: Any, tokenizer: Any) -> None:
    config = model.config
    if config.activation_function not in ACTIVATIONS:
        raise InputError(f"its activation, {config.activation_function}, is not supported")
    if model.final_logits_bias.any() or not model.lm_head.weight.equal(model.model.shared.weight):
        raise InputError("its output layer is not its embeddings alone, as BART's is")
    if not len(tokenizer.all_special_ids) < tokenizer.vocab_size <= config.vocab_size:
        raise InputError("its tokenizer's files are missing, or belong to another model")
