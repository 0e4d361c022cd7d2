"""Sends fairseq's log to a file, and shows a bar and the validation scores instead."""

import json
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.progress import Progress

from fairseq_s2p.progress import progress_bars

LOG_FORMAT = "%(asctime)s | %(levelname)s | %(name)s | %(message)s"


class _BarHandler(logging.Handler):
    def __init__(self, bars: Progress, updates: int) -> None:
        super().__init__()
        self.bars = bars
        self.updates = updates
        self.bar = bars.add_task("Training", total=updates or None)

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        stats = json.loads(message) if message.startswith('{"epoch"') else {}
        # Such as rows skipped for their length. Python's own warnings come through the root logger.
        if record.levelno >= logging.WARNING and record.name != "root":
            self.bars.console.print(message, markup=False, highlight=False)
        elif "num_updates" in stats:
            self.bars.update(self.bar, completed=int(float(stats["num_updates"])))
        elif "valid_num_updates" in stats:
            bleu = f", BLEU {stats['valid_bleu']}" if "valid_bleu" in stats else ""
            self.bars.console.print(
                f"update {stats['valid_num_updates']} of {self.updates}: "
                f"validation loss {stats['valid_nll_loss']}{bleu}",
                highlight=False,
            )


@contextmanager
def training_display(log_path: Path, updates: int, visible: bool) -> Iterator[None]:
    handlers, level = logging.root.handlers, logging.root.level
    log_file = logging.FileHandler(log_path, encoding="utf-8")
    log_file.setFormatter(logging.Formatter(LOG_FORMAT))
    with progress_bars(visible) as bars, warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: logging.warning(message)
        logging.root.handlers = [log_file, _BarHandler(bars, updates)] if visible else [log_file]
        logging.root.setLevel(logging.INFO)
        try:
            yield
        finally:
            logging.root.handlers = handlers
            logging.root.setLevel(level)
            log_file.close()
