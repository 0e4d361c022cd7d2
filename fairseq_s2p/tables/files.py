"""Text in from disk a line at a time, and files out whole or not at all."""

import io
import logging
import math
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer

from fairseq_s2p.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
SAMPLE_BYTES = 1 << 20
# A byte below "0" is a whole character in UTF-8 and GBK. In UTF-16 a character starts at the even
# offset beside it, unless the second half of a surrogate pair follows.
_CHARACTER_EDGE = re.compile(rb"[\x00-\x2f][^\xdc-\xdf]")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")

log = logging.getLogger(__name__)


def read_lines(path: Path) -> Iterator[str]:
    """The file's lines, with any line end as "\\n"."""
    with path.open("rb") as opened:
        file = opened if opened.seekable() else io.BytesIO(opened.read())
        encoding = _encoding(_whole_characters(file.read(2 * SAMPLE_BYTES)), path)
        file.seek(0)
        with io.TextIOWrapper(file, encoding, errors="surrogateescape") as lines:
            try:
                for number, line in enumerate(lines, 1):
                    if not line.isascii() and _UNDECODED_BYTE.search(line):
                        raise InputError(
                            f"{path}, line {number}: the file mixes encodings; save it as UTF-8"
                        )
                    yield line
            except UnicodeError:
                raise InputError(f"{path}: the file is damaged; save it as UTF-8") from None


def _whole_characters(start: bytes) -> bytes:
    edge = _CHARACTER_EDGE.search(start, SAMPLE_BYTES)
    return start[: edge.start() + edge.start() % 2] if edge else start


def _encoding(sample: bytes, path: Path) -> str:
    matches = charset_normalizer.from_bytes(sample, cp_isolation=ENCODINGS, threshold=math.inf)
    # The library ranks by how tidy the text looks, which puts "拢9" above "£9" in a short file.
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None:
        raise InputError(f"{path}: this is not a text file in UTF-8, UTF-16, GBK or Windows-1252")
    if not match.encoding.startswith("utf"):
        log.warning("%s: read as %s; if that is wrong, save it as UTF-8", path, match.encoding)
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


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
