"""fairseq-train's flags for each preset, with a schedule that fits the corpus."""

import argparse
import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch

from fairseq_s2p.data.manifest import Manifest
from fairseq_s2p.errors import InputError
from fairseq_s2p.precision import has_fast_bf16
from fairseq_s2p.systems import find_system

PLUGIN_FLAGS = "--user-dir fairseq_s2p --task persona_table2text --arch s2p_cpd --criterion s2p_cpd"
VALIDATIONS = 5


@dataclass(frozen=True)
class Preset:
    width: int
    feed_forward: int
    heads: int
    encoder_layers: int
    decoder_layers: int
    autoencoder_layers: int
    batch_tokens: int
    learning_rate: float
    dropout: float
    weight_decay: float
    # Training stops at whichever comes first. The second is in multiply-adds of the forward pass.
    epochs: int
    budget: float
    posterior_share: float
    bleu_tables: int

    def cost(self, table_tokens: float, text_tokens: float, vocabulary: int) -> float:
        """Multiply-adds for one pair on the table path, which is most of the work."""
        attention, feed_forward = 4 * self.width**2, 2 * self.width * self.feed_forward
        table = (
            self.encoder_layers * (attention + feed_forward) + self.decoder_layers * attention / 2
        )
        text = self.decoder_layers * (1.5 * attention + feed_forward) + self.width * vocabulary
        return table_tokens * table + text_tokens * text


PRESETS = {
    "tiny": Preset(
        width=64,
        feed_forward=128,
        heads=2,
        encoder_layers=1,
        decoder_layers=1,
        autoencoder_layers=1,
        batch_tokens=800,
        learning_rate=8e-3,
        dropout=0.0,
        weight_decay=0.05,
        epochs=15,
        budget=5e10,
        posterior_share=0.1,
        bleu_tables=20,
    ),
    "cpu": Preset(
        width=192,
        feed_forward=512,
        heads=3,
        encoder_layers=2,
        decoder_layers=3,
        autoencoder_layers=1,
        batch_tokens=2000,
        learning_rate=2e-3,
        dropout=0.1,
        weight_decay=0.05,
        epochs=25,
        budget=1.8e13,
        posterior_share=0.1,
        bleu_tables=200,
    ),
    "paper": Preset(
        width=512,
        feed_forward=1024,
        heads=8,
        encoder_layers=6,
        decoder_layers=6,
        autoencoder_layers=2,
        batch_tokens=4096,
        learning_rate=1e-3,
        dropout=0.1,
        weight_decay=0.0,
        epochs=40,
        budget=math.inf,
        posterior_share=0.5,
        bleu_tables=1000,
    ),
}
PAPER_WARMUP = 8_000
MIN_UPDATES = 200
MAX_UPDATES_UNSAVED = 5_000
# A small corpus gets small batches, so that an epoch still has many updates.
MIN_BATCHES, MIN_BATCH_ROWS = 24, 8
PADDING = 1.15


def training_flags(
    manifest: Manifest, name: str | None, system: str, own_flags: Sequence[str] = ()
) -> list[str]:
    """The preset's flags and then the user's, which win. The schedule follows their limits."""
    gpus = 0 if "--cpu" in own_flags else torch.cuda.device_count()
    name = name or ("paper" if gpus else "cpu")
    if name not in PRESETS:
        raise InputError(f"unknown preset {name!r}; there are: {', '.join(PRESETS)}")
    find_system(system)
    preset, train, own = PRESETS[name], manifest.splits["train"], _read_own(own_flags)
    table, text = train.table_tokens / train.rows, train.text_tokens / train.rows
    row = max(table, text)
    # fairseq skips a row that is longer than a batch.
    longest = max(max(size.longest_table, size.longest_text) for size in manifest.splits.values())
    small_corpus_batch = row * max(MIN_BATCH_ROWS, train.rows / MIN_BATCHES)
    batch_tokens = own.max_tokens or max(
        longest, round(min(preset.batch_tokens, small_corpus_batch))
    )
    affordable = preset.budget / preset.cost(table, text, manifest.vocabulary)
    pairs = own.max_epoch * train.rows or min(preset.epochs * train.rows, affordable)
    updates = round(PADDING * pairs * row / batch_tokens / max(gpus, 1))
    updates = own.max_update or max(updates, 1 if own.max_epoch else MIN_UPDATES)
    # Only a corpus that is seen many times can be learned by heart.
    dropout = preset.dropout * (2 if name == "cpu" and pairs > 15 * train.rows else 1)
    half_precision = "--autocast" if has_fast_bf16(cuda=gpus > 0) else "--fp16" if gpus else ""
    flags = f"""
        --system {system} {_architecture(preset)} --dropout {dropout} --label-smoothing 0.1
        --posterior-share {preset.posterior_share}
        --optimizer fused_adam --adam-betas 0.9,0.998 --clip-norm 1 --lr {preset.learning_rate}
        --weight-decay {preset.weight_decay} {_schedule(name, updates, own)}
        --max-tokens {batch_tokens} {"" if own.chose_precision else half_precision}
        --required-batch-size-multiple {8 if gpus else 1} --num-workers {1 if gpus else 0}
        --max-tokens-valid {max(longest, 12_000)} --bleu-tables {preset.bleu_tables}
        --best-checkpoint-metric nll_loss
        --keep-interval-updates 1 --no-epoch-checkpoints --log-interval 10
        --distributed-world-size {max(gpus, 1)}
    """
    return [*flags.split(), *own_flags]


def _read_own(flags: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="s2p train", add_help=False, allow_abbrev=False)
    for flag in ("--max-update", "--max-epoch", "--max-tokens"):
        parser.add_argument(flag, type=int, default=0)
    parser.add_argument("--lr-scheduler")
    parser.add_argument("--fp16", "--bf16", "--amp", dest="chose_precision", action="store_true")
    return parser.parse_known_args(flags)[0]


def _architecture(preset: Preset) -> str:
    stacks = " ".join(
        f"--{stack}-embed-dim {preset.width} --{stack}-ffn-embed-dim {preset.feed_forward} "
        f"--{stack}-attention-heads {preset.heads} --{stack}-layers {layers} "
        f"--{stack}-normalize-before"
        for stack, layers in [
            ("encoder", preset.encoder_layers),
            ("decoder", preset.decoder_layers),
        ]
    )
    return f"{stacks} --autoencoder-layers {preset.autoencoder_layers} --share-all-embeddings"


def _schedule(name: str, updates: int, own: argparse.Namespace) -> str:
    if own.lr_scheduler:
        rate = ""
    elif name == "paper":
        rate = f"--lr-scheduler inverse_sqrt --warmup-updates {min(PAPER_WARMUP, updates // 4 + 1)}"
    else:
        rate = (
            f"--lr-scheduler polynomial_decay --total-num-update {updates} "
            f"--warmup-updates {updates // 15}"
        )
    # By updates, since an epoch may take a second or a day; but the last epoch must be saved.
    last_epoch = own.max_epoch or updates
    interval = min(math.ceil(updates / VALIDATIONS), MAX_UPDATES_UNSAVED)
    return f"""
        {rate} --max-update {updates} --baseline-updates {updates // 10}
        --validate-interval-updates {interval} --save-interval-updates {interval}
        --validate-interval {last_epoch} --save-interval {last_epoch}
    """
