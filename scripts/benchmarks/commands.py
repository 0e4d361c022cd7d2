"""Times whole commands: training against stock fairseq, `prepare`, `evaluate` and `--help`."""

import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import torch

from fairseq_s2p.data.manifest import HELD_OUT_FILE, PLAIN_FILE, Manifest
from fairseq_s2p.errors import InputError
from fairseq_s2p.tables.readers import read_pairs
from fairseq_s2p.tables.records import Pair, Table
from fairseq_s2p.tables.writers import Output, write_records
from fairseq_s2p.training.flags import read_flags, training_flags
from fairseq_s2p.training.presets import find_preset

BIN = Path(sys.executable).parent
INTERVALS = 6


class Finished(NamedTuple):
    output: str
    seconds: float
    gigabytes: float


def timed(*command: object) -> Finished:
    start = time.perf_counter()
    process = subprocess.Popen(
        [*map(str, command)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    )
    assert process.stdout is not None
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise InputError(f"{command[0]} failed:\n{output[-2000:]}")
    return Finished(output, time.perf_counter() - start, usage.ru_maxrss / 1e6)


def stock_training(data: Path, sizes: str) -> list[object]:
    """fairseq's own Transformer on the same files, with none of our code loaded."""
    flags = f"""
        --task translation -s table -t text --arch transformer {sizes} --optimizer adam --lr 1e-4
        --criterion label_smoothed_cross_entropy --label-smoothing 0.1 --clip-norm 1
        --disable-validation --distributed-world-size 1 {"--fp16" * torch.cuda.is_available()}
    """
    return [BIN / "fairseq-train", data, *flags.split()]


def training(data: Path, preset: str, updates: int) -> Iterator[tuple[str, float, float]]:
    """Each trainer's pairs a second, as the median of its log's intervals, and its memory."""
    manifest = Manifest.load(data)
    short = f"""
        --max-update {updates} --log-interval {max(updates // INTERVALS, 1)} --log-format json
        --no-save --disable-validation --distributed-world-size 1
    """.split()
    ours = {name: training_flags(manifest, preset, name, short) for name in ("trans-copy", "s2p")}
    stock = stock_training(data, find_preset(preset, manifest).transformer_flags())
    commands = {
        "stock fairseq": [*stock, "--max-tokens", read_flags(ours["s2p"]).max_tokens, *short]
    }
    for name, flags in ours.items():
        plugin = ["--user-dir", "fairseq_s2p", "--task", "persona_table2text"]
        commands[name] = [BIN / "fairseq-train", data, *plugin, *flags]
    for name, command in commands.items():
        done = timed(*command)
        logs = map(json.loads, re.findall(r"train_inner \| (\{.*)", done.output))
        rates = [float(log["ups"]) * float(log["bsz"]) for log in logs]
        yield name, statistics.median(rates[1:] or rates), done.gigabytes


def generate(model: Path, tables: list[Table], work: Path) -> Finished:
    """Its memory is that of its largest process."""
    write_records(work / "tables.jsonl", (Pair(table, "") for table in tables))
    persona = ["--persona", Manifest.load(model).personas[0]]
    out = ["--out", work / f"{len(tables)}.jsonl"]
    return timed(BIN / "s2p", "generate", model, work / "tables.jsonl", *persona, *out)


def other_commands(data: Path, work: Path, rows: int) -> Iterator[tuple[str, Finished]]:
    """On the data directory's sample of pairs, repeated to `rows`."""
    pairs = list(islice(cycle(read_pairs(data / PLAIN_FILE)), rows))
    texts = (Output(row, each.table, None, each.text, [], []) for row, each in enumerate(pairs))
    write_records(work / "pairs.jsonl", pairs)
    write_records(work / "texts.jsonl", texts)
    yield "`s2p --help`", timed(BIN / "s2p", "--help")
    options = ["--train", work / "pairs.jsonl", "--personas", data / HELD_OUT_FILE]
    yield f"`prepare`, {rows:,} pairs", timed(BIN / "s2p", "prepare", *options, "--out", work / "d")
    options = ["--references", work / "pairs.jsonl", "--data", data]
    yield (
        f"`evaluate`, {rows:,} texts",
        timed(BIN / "s2p", "evaluate", work / "texts.jsonl", *options),
    )
