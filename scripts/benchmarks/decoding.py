"""Times our decoding, stock fairseq's and CTranslate2's, on one size and the same lengths.

The peers have untrained weights, and are made to write exactly as many tokens as we did.
"""

import multiprocessing
import re
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_s2p.garbage import collect_rarely
from fairseq_s2p.tables.records import Table

BEAM = 5
CPU_BATCH, GPU_BATCH = 32, 512


class Row(NamedTuple):
    table: Table
    source: list[int]
    length: int  # of our text, in tokens


Write = Callable[[Sequence[Row]], Any]


class Timing(NamedTuple):
    texts_a_second: float
    start_up: float
    gigabytes: float


@dataclass(frozen=True)
class Engine:
    kind: str
    precision: str
    path: Path
    device: str
    threads: int = 1

    def load(self) -> Write:
        return {"s2p": _ours, "stock fairseq": _stock, "CTranslate2": _ctranslate2}[self.kind](self)


def _ours(engine: Engine) -> Write:
    import torch

    from fairseq_s2p import Writer

    torch.set_num_threads(engine.threads)
    writer = Writer.load(engine.path, precision=engine.precision, device=engine.device)
    return lambda rows: writer.write([row.table for row in rows], writer.personas[0])


def _batches(rows: Sequence[Row], device: str) -> list[tuple[list[list[int]], int]]:
    size = CPU_BATCH if device == "cpu" else GPU_BATCH
    rows = sorted(rows, key=lambda row: len(row.source))
    return [
        ([row.source for row in batch], round(statistics.fmean(row.length for row in batch)))
        for batch in (rows[start : start + size] for start in range(0, len(rows), size))
    ]


def _stock(engine: Engine) -> Write:
    import torch
    from fairseq import checkpoint_utils
    from fairseq.sequence_generator import SequenceGenerator

    from fairseq_s2p.data.splits import pad_rows
    from fairseq_s2p.text.subwords import PAD

    torch.set_num_threads(engine.threads)
    (model,), _, task = checkpoint_utils.load_model_ensemble_and_task([str(engine.path)])
    model.make_generation_fast_(beamable_mm_beam_size=BEAM, need_attn=False)
    model.to(engine.device, torch.half if engine.precision == "fp16" else torch.float)
    generator = SequenceGenerator([model], task.target_dictionary, beam_size=BEAM)

    def write(rows: Sequence[Row]) -> None:
        for sources, length in _batches(rows, engine.device):
            generator.min_len = generator.max_len_b = length
            tokens = pad_rows(sources).to(engine.device)
            net_input = {"src_tokens": tokens, "src_lengths": (tokens != PAD).sum(dim=1)}
            found = generator.generate([model], {"net_input": net_input})
            [task.target_dictionary.string(row[0]["tokens"].cpu()) for row in found]

    return write


def _ctranslate2(engine: Engine) -> Write:
    import json

    import ctranslate2

    pieces = json.loads(next(engine.path.glob("*vocabulary.json")).read_bytes())
    translator = ctranslate2.Translator(
        str(engine.path), engine.device, compute_type=engine.precision, intra_threads=engine.threads
    )

    def write(rows: Sequence[Row]) -> None:
        for sources, length in _batches(rows, engine.device):
            translator.translate_batch(
                [[pieces[id_] for id_ in source[:-1]] for source in sources],
                beam_size=BEAM,
                min_decoding_length=length,
                max_decoding_length=length,
            )

    return write


def _work(engine: Engine, shares: list[list[Row]], together: Any) -> tuple[list[float], float, int]:
    collect_rarely()  # as our commands do, and so for the peers too
    start = time.perf_counter()
    write = engine.load()
    write(shares[0])
    start_up, seconds = time.perf_counter() - start, []
    for rows in shares[1:]:
        together.wait()
        start = time.perf_counter()
        write(rows)
        seconds.append(time.perf_counter() - start)
    # getrusage would give the parent's peak, where that is higher.
    [peak] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return seconds, start_up, int(peak)


def race(engine: Engine, workers: int, warm_up: Row, rounds: list[list[Row]]) -> Timing:
    """The median over the rounds, each of whose rows the workers share out."""
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(workers, context) as pool:
        together = manager.Barrier(workers)
        jobs = [
            pool.submit(_work, engine, [[warm_up], *(r[n::workers] for r in rounds)], together)
            for n in range(workers)
        ]
        seconds, start_ups, memory = zip(*(job.result() for job in jobs), strict=True)
    slowest = statistics.median(map(max, zip(*seconds, strict=True)))
    return Timing(len(rounds[0]) / slowest, max(start_ups), sum(memory) / 1e6)
