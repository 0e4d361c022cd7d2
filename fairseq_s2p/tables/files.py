"""Text in from disk a line at a time, and files out whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer

from fairseq_s2p.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
SAMPLE_BYTES = 1 << 20


def read_lines(path: Path) -> Iterator[str]:
    """The file's lines, with any line end as "\\n"."""
    with path.open("rb") as file:
        sample = file.read(SAMPLE_BYTES)
    if len(sample) == SAMPLE_BYTES:
        sample = sample.rpartition(b"\n")[0] or sample
    match = charset_normalizer.from_bytes(sample, cp_isolation=ENCODINGS, threshold=1.0).best()
    if match is None:
        raise InputError(f"{path}: this is not a text file in UTF-8, UTF-16, GBK or Windows-1252")
    encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
    with path.open(encoding=encoding) as file:
        try:
            yield from file
        except UnicodeError:
            raise InputError(f"{path}: the file mixes encodings; save it as UTF-8") from None


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A path to write a file or directory at. It replaces `path` if the block succeeds."""
    if path.exists() and not (path.is_file() or path.is_dir()):
        yield path  # a pipe or /dev/stdout cannot be replaced
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f".{path.name}.", dir=path.parent))
    draft = folder / path.name
    try:
        yield draft
        if draft.is_dir() and path.is_dir():
            path.rename(folder / f"{path.name}.old")
        draft.replace(path)
    finally:
        shutil.rmtree(folder)
