"""JSON, JSON Lines, CSV, TSV and xlsx files as numbered rows of named values."""

import csv
import datetime
import itertools
import json
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from fairseq_s2p.errors import InputError, located
from fairseq_s2p.tables.files import read_lines

# Names repeat in a sheet, so a row is a list of (name, value).
Row = list[tuple[str, Any]]
HEADER_SEARCH_ROWS = 20


def read_rows(path: Path) -> Iterator[tuple[str, Row]]:
    """Each row that is not empty, after the words that say where it is."""
    if path.suffix.lower() == ".xlsx":
        return _under_header(_workbook_rows(path))
    first_line = next((line.strip() for line in read_lines(path) if line.strip()), "")
    if path.suffix.lower() in (".json", ".jsonl") or first_line.startswith(("{", "[[", "[{")):
        return _json_rows(path, first_line)
    return _under_header(_delimited_rows(path))


def parse_json(text: str) -> Any:
    """JSON with numbers kept as they are written: 1.50 must not become 1.5."""
    try:
        return json.loads(text, parse_float=str, parse_int=str)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if error.lineno > 1 else ""
        raise InputError(f"not valid JSON at {line}column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None


def json_row(record: Any) -> Row:
    if isinstance(record, list):
        return [("table", record)]
    if not isinstance(record, dict):
        raise InputError("a row must be a JSON object or a list of [field, value] pairs")
    return list(record.items())


def _json_rows(path: Path, first_line: str) -> Iterator[tuple[str, Row]]:
    if first_line in ("[", "{") or first_line.replace(" ", "").startswith(("[{", "[[[")):
        with located(str(path)):
            document = parse_json("".join(read_lines(path)))
        for number, record in enumerate(document if isinstance(document, list) else [document], 1):
            where = f"{path}, item {number}"
            with located(where):
                row = json_row(record)
            yield where, row
        return
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            where = f"{path}, line {number}"
            with located(where):
                row = json_row(parse_json(line.strip()))
            yield where, row


def _delimited_rows(path: Path) -> Iterator[tuple[str, Sequence[Any]]]:
    head = list(itertools.islice(read_lines(path), HEADER_SEARCH_ROWS))

    def steady_width(delimiter: str) -> tuple[int, int]:
        widths = [len(row) for row in csv.reader(head, delimiter=delimiter) if len(row) > 1]
        return max(((widths.count(width), width) for width in widths), default=(0, 0))

    line = 1
    try:
        delimiter = "\t" if path.suffix.lower() == ".tsv" else max(",\t;", key=steady_width)
        reader = csv.reader(read_lines(path), delimiter=delimiter, strict=True)
        for values in reader:
            yield f"{path}, line {line}", values
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: not valid CSV: {error}") from None


def _workbook_rows(path: Path) -> Iterator[tuple[str, Sequence[Any]]]:
    import openpyxl

    try:
        workbook = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError):
        raise InputError(f"{path}: this is not an xlsx workbook") from None
    try:
        for number, values in enumerate(workbook.worksheets[0].iter_rows(values_only=True), 1):
            yield f"{path}, row {number}", [_without_midnight(value) for value in values]
    finally:
        workbook.close()


def _without_midnight(value: Any) -> Any:
    is_date = isinstance(value, datetime.datetime) and value.time() == datetime.time()
    return value.date() if is_date else value


def _filled(values: Sequence[Any]) -> int:
    return sum(value is not None and str(value).strip() != "" for value in values)


def _under_header(lines: Iterable[tuple[str, Sequence[Any]]]) -> Iterator[tuple[str, Row]]:
    """Name each value by the header: the first row, or the first after a one-cell title."""
    rows = ((where, values) for where, values in lines if _filled(values))
    head = list(itertools.islice(rows, HEADER_SEARCH_ROWS))
    if not head:
        return
    start = next((index for index, (_, values) in enumerate(head) if _filled(values) > 1), 0)
    header = ["" if name is None else str(name).strip() for name in head[start][1]]
    for where, values in itertools.chain(head[start + 1 :], rows):
        if _filled(values[len(header) :]):
            raise InputError(f"{where}: {len(values)} values under {len(header)} column names")
        yield where, list(zip(header, values, strict=False))
