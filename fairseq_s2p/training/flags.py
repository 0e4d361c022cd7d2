"""fairseq-train's flags for a preset and a system, with a schedule that fits the corpus."""

import argparse
import math
from collections.abc import Sequence

import torch
from fairseq import utils

from fairseq_s2p.data.manifest import Manifest
from fairseq_s2p.errors import InputError
from fairseq_s2p.precision import has_fast_bf16
from fairseq_s2p.systems import find_system
from fairseq_s2p.training.presets import find_preset

PLUGIN_FLAGS = "--user-dir fairseq_s2p --task persona_table2text"
VALIDATIONS = 5
PAPER_WARMUP = 8_000
# Brought to its full rate in 14 updates, bart-base forgot how to write, and never recovered.
MIN_PRETRAINED_WARMUP = 70
MIN_UPDATES = 200
MAX_UPDATES_UNSAVED = 5_000
# A small corpus gets small batches, so that an epoch still has many updates.
MIN_BATCHES, MIN_BATCH_ROWS = 24, 8
PADDING = 1.15
# A pretrained model's texts go on improving after its validation loss has begun to rise.
LAST_IS_BEST = "num_updates --maximize-best-checkpoint-metric"


def training_flags(
    manifest: Manifest, name: str | None, system: str, own_flags: Sequence[str] = ()
) -> list[str]:
    """The preset's flags and then the user's, which win. The schedule follows their limits."""
    gpus = 0 if "--cpu" in own_flags else torch.cuda.device_count()
    name = name or ("paper" if gpus else "cpu")
    preset, train, own = (
        find_preset(name, manifest),
        manifest.splits["train"],
        read_flags(own_flags),
    )
    import_user_dir(own_flags)
    chosen = find_system(system)
    table, text = train.table_tokens / train.rows, train.text_tokens / train.rows
    row = max(table, text)
    # fairseq skips a row that is longer than a batch.
    longest = max(max(size.longest_table, size.longest_text) for size in manifest.splits.values())
    small_corpus_batch = row * max(MIN_BATCH_ROWS, train.rows / MIN_BATCHES)
    batch_tokens = own.max_tokens or max(
        longest, round(min(preset.batch_tokens, small_corpus_batch))
    )
    pairs = own.max_epoch * train.rows or preset.pairs(manifest)
    updates = round(PADDING * pairs * row / batch_tokens / max(gpus, 1))
    updates = own.max_update or max(updates, 1 if own.max_epoch else MIN_UPDATES)
    least_warmup = MIN_PRETRAINED_WARMUP if preset.pretrained else 0
    half_precision = "--autocast" if has_fast_bf16(cuda=gpus > 0) else "--fp16" if gpus else ""
    flags = f"""
        --system {system} --arch {chosen.arch} --criterion {chosen.criterion}
        {chosen.sizes(preset, updates)} --dropout {preset.dropout} --label-smoothing 0.1
        --optimizer fused_adam --adam-betas 0.9,0.998 --clip-norm 1 --lr {preset.learning_rate}
        --weight-decay {preset.weight_decay} {_schedule(name, updates, least_warmup, own)}
        --max-tokens {batch_tokens} {"" if own.chose_precision else half_precision}
        --required-batch-size-multiple {8 if gpus else 1} --num-workers {1 if gpus else 0}
        --max-tokens-valid {max(longest, 12_000)} --bleu-tables {preset.bleu_tables}
        --best-checkpoint-metric {LAST_IS_BEST if preset.pretrained else "nll_loss"}
        --keep-interval-updates 1 --no-epoch-checkpoints --log-interval 10
        --distributed-world-size {max(gpus, 1)}
    """
    return [*flags.split(), *own_flags]


def import_user_dir(flags: Sequence[str]) -> None:
    """A --user-dir among the flags may register further systems."""
    own = read_flags(flags)
    try:
        utils.import_user_module(own)
    except FileNotFoundError:
        raise InputError(f"--user-dir {own.user_dir}: there is no such folder") from None


def read_flags(flags: Sequence[str]) -> argparse.Namespace:
    """The few of fairseq's flags that other choices depend on. The last of a kind wins."""
    parser = argparse.ArgumentParser(prog="s2p train", add_help=False, allow_abbrev=False)
    for flag in ("--max-update", "--max-epoch", "--max-tokens"):
        parser.add_argument(flag, type=int, default=0)
    for flag in ("--lr", "--lr-scheduler", "--user-dir"):
        parser.add_argument(flag)
    parser.add_argument("--fp16", "--bf16", "--amp", dest="chose_precision", action="store_true")
    return parser.parse_known_args(flags)[0]


def _schedule(name: str, updates: int, least_warmup: int, own: argparse.Namespace) -> str:
    if own.lr_scheduler:
        rate = ""
    elif name == "paper":
        warmup = max(min(PAPER_WARMUP, updates // 4 + 1), least_warmup)
        rate = f"--lr-scheduler inverse_sqrt --warmup-updates {warmup}"
    else:
        rate = (
            f"--lr-scheduler polynomial_decay --total-num-update {updates} "
            f"--warmup-updates {max(updates // 15, least_warmup)}"
        )
    # By updates, since an epoch may take a second or a day; but the last epoch must be saved.
    last_epoch = own.max_epoch or updates
    interval = min(math.ceil(updates / VALIDATIONS), MAX_UPDATES_UNSAVED)
    return f"""
        {rate} --max-update {updates}
        --validate-interval-updates {interval} --save-interval-updates {interval}
        --validate-interval {last_epoch} --save-interval {last_epoch}
    """
