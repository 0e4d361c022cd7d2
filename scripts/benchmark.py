"""Times us beside stock fairseq and CTranslate2, and prints Markdown. See docs/performance.md."""

import importlib.util
import random
import statistics
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated

import joblib
import torch
from benchmarks import commands
from benchmarks.decoding import Engine, Row, race
from typer import Argument, Option

from fairseq_s2p.data.manifest import PLAIN_FILE
from fairseq_s2p.errors import InputError
from fairseq_s2p.tables.readers import read_pairs
from fairseq_s2p.tables.records import Table
from preprocess.command import run

PARTS = ("decoding", "generate", "training", "commands")
# Beyond this, a CPU would spend most of an hour on the engines in fp32.
SLOW_ROWS = 1_000
USUAL_ROWS = [1, 100, 1_000, 10_000]
MEASURED_LENGTHS = 64
STACK_SIZES = ("embed_dim", "ffn_embed_dim", "layers", "attention_heads")


def line(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    line(*columns)
    line(*["---"] * len(columns))


def crossed(tables: list[Table], count: int, rng: random.Random) -> Iterator[Table]:
    """More tables like these: each takes half of its values from another's like fields."""
    for _ in range(count):
        table, other = rng.choice(tables), {cell.field: cell for cell in rng.choice(tables)}
        cells = (other.get(cell.field, cell) if rng.random() < 0.5 else cell for cell in table)
        yield tuple(dict.fromkeys(cells))


def sized_rows(model: Path, data: Path, most: int) -> list[Row]:
    """Distinct tables, since we write a repeated one only once. All get our texts' mean length."""
    from fairseq_s2p import Writer

    writer = Writer.load(model)
    codec = writer.codec
    tables = list(dict.fromkeys(codec.arrange(p.table) for p in read_pairs(data / PLAIN_FILE)))
    rng = random.Random(0)
    rng.shuffle(tables)
    tables = list(dict.fromkeys([*tables, *crossed(tables, 4 * most, rng)]))[
        : max(most + 1, MEASURED_LENGTHS)
    ]
    if len(tables) < most:
        raise InputError(f"{data} yields {len(tables):,} distinct tables; ask for no more --rows")
    texts = writer.write(tables[:MEASURED_LENGTHS], writer.personas[0])
    length = round(statistics.fmean(len(codec.subwords.encode(text)) for text in texts))
    return [Row(table, codec.encode(table), length) for table in tables]


def peers(model: Path, data: Path, work: Path, device: str) -> list[Engine]:
    cfg = torch.load(model / "checkpoint_best.pt", "cpu", weights_only=True)["cfg"]["model"]
    cfg = cfg if isinstance(cfg, dict) else vars(cfg)
    sizes = " ".join(
        f"--{stack}-{name.replace('_', '-')} {int(cfg[f'{stack}_{name}'])}"
        for stack in ("encoder", "decoder")
        for name in STACK_SIZES
    )
    one_update = [
        "--max-update",
        1,
        "--batch-size",
        8,
        "--save-dir",
        work,
        "--no-epoch-checkpoints",
    ]
    commands.timed(*commands.stock_training(data, f"{sizes} --share-all-embeddings"), *one_update)
    checkpoint = work / "checkpoint_last.pt"
    engines = [Engine("stock fairseq", "fp32" if device == "cpu" else "fp16", checkpoint, device)]
    if device == "cpu" and importlib.util.find_spec("ctranslate2"):
        from ctranslate2.converters import FairseqConverter

        FairseqConverter(str(checkpoint), str(data), "table", "text").convert(str(work / "ct2"))
        engines.append(Engine("CTranslate2", "int8", work / "ct2", device))
    elif device == "cpu":
        print("CTranslate2 is left out: pip install ctranslate2")
    return engines


def decoding(model: Path, data: Path, work: Path, sizes: list[int], repeats: int) -> None:
    device, cores = "cuda" if torch.cuda.is_available() else "cpu", joblib.cpu_count(True)
    rows = sized_rows(model, data, max(*sizes, 10) * repeats)
    engines = peers(model, data, work, device)
    precisions = ("fp32", "int8") if device == "cpu" else ("fp32", "bf16")
    engines += [Engine("s2p", precision, model, device) for precision in precisions]
    source = statistics.fmean(len(row.source) for row in rows)
    title = f"Decoding on {device}: beam 5, {source:.0f} tokens in and {rows[0].length} out"
    heading(title, "Rows", "Engine", "Texts a second", "× the first", "Loading, s", "Memory, GB")
    for size in sizes:
        endless = cycle(rows[1:] + rows[:1])
        rounds = [list(islice(endless, size)) for _ in range(repeats * (10 if size == 1 else 1))]
        first = None
        for engine in engines:
            if size > SLOW_ROWS and device == "cpu" and engine.precision == "fp32":
                continue
            # One-thread workers are every engine's best setting, once there are rows to share.
            if device == "cpu" and size >= 10 * cores:
                timing = race(engine, cores, rows[0], rounds)
            else:
                timing = race(replace(engine, threads=cores), 1, rows[0], rounds)
            first = first or timing.texts_a_second
            rate, ratio = f"{timing.texts_a_second:.1f}", f"{timing.texts_a_second / first:.2f}"
            name, others = f"{engine.kind}, {engine.precision}", (f"{n:.1f}" for n in timing[1:])
            line(f"{size:,}", name, rate, ratio, *others)


def main(
    data: Annotated[Path, Argument(help="A directory from `s2p prepare`.")],
    model: Annotated[Path | None, Argument(help="A model trained on it, for decoding.")] = None,
    parts: Annotated[str, Option(help="Which to time.")] = ",".join(PARTS),
    rows: Annotated[
        list[int] | None, Option(help="Tables to decode. Default: 1, 100, 1000, 10000.")
    ] = None,
    repeats: Annotated[int, Option(min=1, help="Rounds of decoding, for the median.")] = 3,
    preset: Annotated[str, Option(help="The sizes to train.")] = "paper",
    updates: Annotated[int, Option(min=2, help="Updates to train.")] = 30,
    pairs: Annotated[int, Option(min=100, help="Rows to prepare and to evaluate.")] = 72_000,
) -> None:
    """Run it on a Linux machine that is otherwise idle."""
    chosen = parts.split(",")
    if not {*chosen} <= {*PARTS} or ({"decoding", "generate"} & {*chosen} and model is None):
        raise InputError(f"the parts are {', '.join(PARTS)}; the first two need a MODEL")
    with tempfile.TemporaryDirectory() as folder:
        if model is not None and "decoding" in chosen:
            decoding(model, data, Path(folder), rows or USUAL_ROWS, repeats)
        if model is not None and "generate" in chosen:
            heading("`s2p generate`, with its start-up", "Rows", "Seconds", "Memory, GB")
            sizes = rows or USUAL_ROWS
            tables = [row.table for row in sized_rows(model, data, max(sizes))]
            for size in sizes:
                done = commands.generate(model, tables[:size], Path(folder))
                line(f"{size:,}", f"{done.seconds:.1f}", f"{done.gigabytes:.1f}")
        if "training" in chosen:
            heading(
                f"Training, {preset} preset", "Trainer", "Pairs a second", "× stock", "Memory, GB"
            )
            stock = None
            for name, rate, gigabytes in commands.training(data, preset, updates):
                stock = stock or rate
                line(name, f"{rate:.0f}", f"{rate / stock:.2f}", f"{gigabytes:.1f}")
        if "commands" in chosen:
            heading("Commands", "Command", "Seconds", "Memory, GB")
            for name, done in commands.other_commands(data, Path(folder), pairs):
                line(name, f"{done.seconds:.1f}", f"{done.gigabytes:.1f}")


if __name__ == "__main__":
    run(main)
