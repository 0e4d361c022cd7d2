"""Delimited text as rows of values, and any sheet's values named by its header."""

import csv
import itertools
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from fairseq_s2p.errors import InputError

# Names repeat in a sheet, so a row is a list of (name, value).
Row = list[tuple[str, Any]]
# Where a row is, and its values.
SheetRow = tuple[str, Sequence[Any]]
HEADER_SEARCH_ROWS = 20

_DECLARED_DELIMITER = re.compile(r'"?sep=([^"\w])"?\s*', re.IGNORECASE)

log = logging.getLogger(__name__)


def delimited_rows(path: Path, lines: Iterator[str]) -> Iterator[SheetRow]:
    head = list(itertools.islice(lines, HEADER_SEARCH_ROWS))
    if head and (declared := _DECLARED_DELIMITER.fullmatch(head[0])):
        delimiter, head[0] = declared[1], "\n"
    else:
        delimiter = "\t" if path.suffix.lower() == ".tsv" else _delimiter(head)
    reader = csv.reader(
        itertools.chain(head, lines), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for values in reader:
            yield f"{path}, line {line}", values
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: not valid CSV: {error}") from None


def _delimiter(head: list[str]) -> str:
    """The one that splits most rows to one width. A tie goes to the one rarer inside values."""

    def steady_rows(delimiter: str) -> int:
        widths = []
        try:
            for row in csv.reader(head, delimiter=delimiter, skipinitialspace=True):
                widths += [len(row)] if row else []
        except csv.Error:
            pass  # the real reading reports it, with its line
        count = max(Counter(width for width in widths if width > 1).values(), default=0)
        is_stray = count == 1 and widths[0] == 1
        return 0 if is_stray else count

    counts = {delimiter: steady_rows(delimiter) for delimiter in "\t;,|"}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else ","


def filled(values: Sequence[Any]) -> int:
    return sum(value is not None and str(value).strip() != "" for value in values)


def under_header(
    sheet: Iterable[SheetRow], rows_may_end_early: bool = False
) -> Iterator[tuple[str, Row]]:
    """Name each value by the header: the first row, or the first after one-cell titles."""
    rows = ((where, values) for where, values in sheet if filled(values))
    head = list(itertools.islice(rows, HEADER_SEARCH_ROWS))
    if not head:
        return
    start = _header_index([filled(values) for _, values in head])
    if start:
        log.warning("%s: taken as the column names; what is above it is skipped", head[start][0])
    header = _names(head[start][1])
    for where, values in itertools.chain(head[start + 1 :], rows):
        is_short = len(values) < len(header) and not rows_may_end_early
        if is_short or filled(values[len(header) :]):
            raise InputError(
                f"{where}: {len(values)} value(s) under {len(header)} column name(s), "
                f"which are {', '.join(header)!r:.80}"
            )
        if len(header) > 1 and _names(values) == header:
            continue  # files joined end to end repeat their header
        padded = itertools.chain(values, itertools.repeat(None))
        yield where, list(zip(header, padded, strict=False))


def _header_index(widths: list[int]) -> int:
    """One wide row among narrow ones is a fault in a one-column sheet, not a header."""
    first_wide = next((index for index, width in enumerate(widths) if width > 1), 0)
    below = widths[first_wide + 1 :]
    return first_wide if below and 2 * sum(width > 1 for width in below) >= len(below) else 0


def _names(values: Sequence[Any]) -> list[str]:
    names = ["" if name is None else str(name).lstrip("\ufeff").strip() for name in values]
    while names and not names[-1]:
        names.pop()
    return names
