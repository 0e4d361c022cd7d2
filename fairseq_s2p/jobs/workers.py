"""Processes that each hold the model: one for a core, or one for a GPU."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairseq_s2p.errors import InputError
from fairseq_s2p.garbage import collect_rarely
from fairseq_s2p.jobs.orders import Filled, Options, Order, Submit, fill

if TYPE_CHECKING:
    from fairseq_s2p.writer import Writer

# A worker takes seconds to start, so it must have about this many texts to write.
TEXTS_A_CORE, TEXTS_A_GPU = 500, 5_000

_writer: "Writer"


def worker_devices(asked: int | None, texts: int, chunks: int, cores: int, gpus: int) -> list[str]:
    """A device for each worker. None at all means that this process does better alone."""
    repaid = min(gpus, texts // TEXTS_A_GPU) if gpus else min(cores, texts // TEXTS_A_CORE)
    count = min(asked or repaid, chunks)
    return [f"cuda:{n % gpus}" if gpus else "cpu" for n in range(count if count > 1 else 0)]


@contextmanager
def worker_pool(model: Path, devices: Sequence[str], **loading: Any) -> Iterator[Submit]:
    """`loading` goes to `Writer.load`. No worker outlives the block, or this process."""
    context = multiprocessing.get_context("spawn")  # neither CUDA nor OpenMP survives a fork
    free_devices = context.Queue()
    for device in devices:
        free_devices.put(device)
    lifeline, our_end = context.Pipe(duplex=False)
    start = (model, loading, free_devices, lifeline)
    pool = ProcessPoolExecutor(len(devices), context, _start, start)
    try:
        yield lambda orders, options: pool.submit(_fill, orders, options)
    except BrokenProcessPool:
        raise InputError("a worker died, perhaps for lack of memory; try fewer --workers") from None
    finally:
        our_end.close()
        pool.shutdown()


def _start(model: Path, loading: dict[str, Any], free_devices: Any, lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    threading.Thread(target=_end_with, args=[lifeline], daemon=True).start()
    logging.disable(logging.WARNING)  # the parent has given these
    collect_rarely()

    import torch

    from fairseq_s2p.writer import Writer

    global _writer
    torch.set_num_threads(1)
    if (device := free_devices.get()) != "cpu":
        torch.cuda.set_device(device)
    _writer = Writer.load(model, device=device, **loading)


def _end_with(lifeline: Connection) -> None:
    wait([lifeline])
    os._exit(0)


def _fill(orders: Sequence[Order], options: Options) -> Filled:
    return fill(_writer, orders, options)
