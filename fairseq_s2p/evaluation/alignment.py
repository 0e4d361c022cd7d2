"""Pairs each text with its table and references, or refuses. Nothing is paired by guess."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from fairseq_s2p.errors import InputError
from fairseq_s2p.evaluation.outputs import Written, read_outputs
from fairseq_s2p.evaluation.references import References, as_persona
from fairseq_s2p.evaluation.tokens import normalized
from fairseq_s2p.tables.records import PLAIN, Table, name_key

File = str | PathLike[str]


@dataclass(frozen=True, slots=True)
class Segment:
    """The text for one distinct table, the `number`th, in one persona."""

    number: int
    table: Table
    persona: str | None
    text: str
    references: tuple[str, ...]


def read_systems(
    outputs: File | Sequence[File] | Mapping[str, File],
    references: References,
    persona: str | None = None,
) -> dict[str, list[Segment]]:
    """Each file's segments, under the shortest kind of name that tells the files apart."""
    if not isinstance(outputs, Mapping):
        files = [outputs] if isinstance(outputs, str | PathLike) else outputs
        paths = [Path(file) for file in files]
        namings = (
            [path.stem for path in paths],
            [str(path) for path in paths],
            [f"{path} ({place})" for place, path in enumerate(paths, 1)],
        )
        names = next(names for names in namings if len(set(names)) == len(paths))
        outputs = dict(zip(names, paths, strict=True))
    if not outputs:
        raise InputError("no file of outputs was given")
    return {
        name: align(read_outputs(Path(file)), references, str(file), as_persona(persona))
        for name, file in outputs.items()
    }


def align(
    written: list[Written], references: References, name: str, persona: str | None = None
) -> list[Segment]:
    """One segment for each distinct table and persona, in the order of the tables.

    Where a table or a row repeats, its first text counts. `persona` labels texts that have none.
    """
    if not written:
        raise InputError(f"{name}: the file holds no texts")
    written = _without_padding(written, references)
    voices: dict[str | None, list[Written]] = {}
    for line in written:
        if persona and line.persona not in (None, persona):
            raise InputError(f"{line.where}: the text is in {line.persona!r}, not in {persona!r}")
        voices.setdefault(line.persona or persona, []).append(line)
    # Either every persona has every table, or the personas share the rows out between them.
    is_shared_out = len({line.row for line in written}) == sum(
        len({line.row for line in lines}) for lines in voices.values()
    )
    runs = {name: written}
    if not is_shared_out:
        runs = {f"{name}, persona {voice or PLAIN!r}": lines for voice, lines in voices.items()}
    texts: dict[tuple[int, str], str] = {}
    for run, lines in runs.items():
        lines = sorted(lines, key=lambda line: line.row)  # a log is in batch order
        for line, number in zip(lines, _table_numbers(lines, references, run), strict=True):
            texts.setdefault((number, line.persona or persona or ""), line.text)
    return [
        Segment(
            number,
            references.tables[number].table,
            voice or None,
            text,
            references.texts(number, voice or None),
        )
        for (number, voice), text in sorted(texts.items())
    ]


def _without_padding(written: list[Written], references: References) -> list[Written]:
    """Empty lines after a full set of texts are an editor's; any other is an empty text."""
    filled = len(written)
    while filled and not (written[filled - 1].text or written[filled - 1].table):
        filled -= 1
    rows, tables = len(references.pairs), len(references.tables)
    if filled not in (rows, tables):
        return written
    if filled < len(written) == rows:
        raise InputError(
            f"{written[-1].where}: without its empty last lines, the file would have one text for"
            " each distinct table; remove them, or give JSON Lines with tables"
        )
    return written[:filled]


def _table_numbers(lines: list[Written], references: References, run: str) -> list[int]:
    rows, tables = len(references.pairs), len(references.tables)
    count = len({line.row for line in lines})
    if count not in (rows, tables):
        distinct = f" of {tables:,} distinct tables" if tables < rows else ""
        hint = "" if lines[-1].text or lines[-1].table else "; an empty line counts as a text"
        raise InputError(
            f"{run}: texts for {count:,} rows, but {references.name} has {rows:,} rows"
            f"{distinct}{hint}"
        )
    by_position = references.table_of_row if count == rows else list(range(tables))
    numbers = [_table_number(line, by_position, references) for line in lines]
    if unwritten := set(range(tables)).difference(numbers):
        raise InputError(
            f"{run}: no text for the table at {references.tables[min(unwritten)].where}"
        )
    return numbers


def _table_number(line: Written, by_position: list[int], references: References) -> int:
    if line.table and not line.abridged:
        number = references.find(line.table)
        if number is None:
            cells = ", ".join(f"{field}[{value}]" for field, value in line.table)
            raise InputError(f"{line.where}: {references.name} has no table {cells:.200}")
        return number
    if line.row >= len(by_position):
        raise InputError(
            f"{line.where}: row {line.row} is past the end; rows count from 0"
            f" to {len(by_position) - 1}"
        )
    expected = references.tables[by_position[line.row]]
    for field, value in set(line.table or ()).difference(expected.table):
        if not any(
            name_key(field) == name_key(cell.field)
            and _squeezed(cell.value).startswith(_squeezed(value))
            for cell in expected.table
        ):
            raise InputError(
                f"{line.where}: row {line.row} was written from a table with {field}[{value:.60}],"
                f" which the table at {expected.where} lacks"
            )
    return by_position[line.row]


def _squeezed(value: str) -> str:
    """A value as it survives a tokenizer."""
    return "".join(normalized(value).casefold().split())
