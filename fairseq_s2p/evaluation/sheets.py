"""Writes a sheet for people to fill in, as xlsx or CSV. No cell can become a formula."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from fairseq_s2p.errors import InputError

SUFFIXES = (".xlsx", ".csv")
# Stricter than the guard of tables/sheets.py, which lets a signed number stay a number.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "＝", "＋", "－", "＠")
POINTS_A_LINE = 15
MAX_ROW_POINTS = 409


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a sheet's name must end in {' or '.join(SUFFIXES)}")


def write_sheet(
    path: Path,
    widths: Mapping[str, int],
    rows: Sequence[Sequence[str]],
    choices: Sequence[str],
    instructions: Sequence[str],
) -> None:
    """`widths` names the columns. The last takes one of `choices`.

    Only a workbook has room for the instructions.
    """
    if path.suffix.lower() == ".xlsx":
        _write_workbook(path, widths, rows, choices, instructions)
        return
    # Without the byte-order mark, Excel shows Chinese as garbage.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(
            [f"'{value}" if value.startswith(FORMULA_STARTS) else value for value in row]
            for row in [list(widths), *rows]
        )


def _write_workbook(
    path: Path,
    widths: Mapping[str, int],
    rows: Sequence[Sequence[str]],
    choices: Sequence[str],
    instructions: Sequence[str],
) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Alignment, Font
    from openpyxl.worksheet.datavalidation import DataValidation
    from rich.cells import cell_len

    workbook = Workbook()
    sheet = workbook.active
    sheet.title, sheet.freeze_panes = "Cases", "A2"
    wrapped = Alignment(wrap_text=True, vertical="top")
    for number, row in enumerate([list(widths), *rows], 1):
        for place, value in enumerate(row, 1):
            cell = sheet.cell(number, place, ILLEGAL_CHARACTERS_RE.sub("", value) or None)
            cell.alignment = wrapped
            if value:
                # The prefix keeps the cell as text even when a rater opens it for editing.
                cell.data_type, cell.quotePrefix = "s", value.startswith(FORMULA_STARTS)
        lines = max(
            sum(cell_len(line) // width + 1 for line in value.split("\n"))
            for value, width in zip(row, widths.values(), strict=True)
        )
        sheet.row_dimensions[number].height = min(POINTS_A_LINE * (lines + 1), MAX_ROW_POINTS)
    for cell, width in zip(sheet[1], widths.values(), strict=True):
        cell.font = Font(bold=True)
        sheet.column_dimensions[cell.column_letter].width = width
    answers = sheet[1][-1].column_letter
    validation = DataValidation("list", f'"{",".join(choices)}"', showErrorMessage=True)
    validation.add(f"{answers}2:{answers}{len(rows) + 1}")
    sheet.add_data_validation(validation)
    guide = workbook.create_sheet("Instructions")
    for line in instructions:
        guide.append([line])
    workbook.save(path)
