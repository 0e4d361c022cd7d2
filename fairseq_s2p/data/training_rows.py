"""Aligns and encodes the training pairs, on every core once there are enough of them."""

import functools
import itertools
import pickle
from collections.abc import Iterable, Iterator

import joblib

from fairseq_s2p.data.binarize import Row, pair_row
from fairseq_s2p.data.codec import TableCodec
from fairseq_s2p.data.corpus import Aligner
from fairseq_s2p.errors import located
from fairseq_s2p.garbage import collect_rarely
from fairseq_s2p.tables.records import Pair

PAIRS_A_WORKER = 30_000  # fewer take no longer than starting one
MAX_WORKERS = 6  # one process cannot read pairs for more
BATCH_PAIRS = 2_000


def training_rows(
    codec: TableCodec, aligner: Aligner, pairs: Iterator[Pair], count: int
) -> Iterator[Row]:
    """In the order of `pairs`, of which there are about `count`."""
    workers = min(joblib.cpu_count(), count // PAIRS_A_WORKER, MAX_WORKERS)
    if workers < 2:
        yield from _rows(codec, aligner, pairs)
        return
    tools = pickle.dumps((codec, aligner))
    batches = iter(lambda: list(itertools.islice(pairs, BATCH_PAIRS)), [])
    tasks = (joblib.delayed(_batch_rows)(tools, batch) for batch in batches)
    for rows in joblib.Parallel(workers, return_as="generator", batch_size=1)(tasks):
        yield from rows


def _rows(codec: TableCodec, aligner: Aligner, pairs: Iterable[Pair]) -> Iterator[Row]:
    for pair in pairs:
        if table := aligner.table_for(pair):
            with located(pair.where):
                yield pair_row(codec, table, pair.text)


def _batch_rows(tools: bytes, pairs: list[Pair]) -> list[Row]:
    codec, aligner = _unpacked(tools)
    return list(_rows(codec, aligner, pairs))


@functools.lru_cache(maxsize=1)
def _unpacked(tools: bytes) -> tuple[TableCodec, Aligner]:
    collect_rarely()
    return pickle.loads(tools)
