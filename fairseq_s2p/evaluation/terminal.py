"""Grids, notes and JSON on standard output."""

import io
import json
import sys
from collections.abc import Iterable, Mapping

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fairseq_s2p.evaluation.layout import Grid

# A log file has no width to respect, and a figure must never be cut short.
UNLIMITED_WIDTH = 10_000


def print_json(document: object) -> None:
    _write_utf8()
    print(json.dumps(document, ensure_ascii=False, indent=2))


def print_grids(grids: Iterable[Grid], notes: Mapping[str, list[tuple[str, str]]]) -> None:
    _write_utf8()
    console = Console(width=UNLIMITED_WIDTH, markup=False, highlight=False, emoji=False)
    for grid in grids:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        table.add_column()
        for name in grid.header:
            table.add_column(Text(name), justify="right")
        table.show_header = any(grid.header)
        widths = [
            max(len(cells[place][1]) for _, cells in grid.rows) for place in range(len(grid.header))
        ]
        for title, cells in grid.rows:
            table.add_row(Text(title), *map(_figure, cells, widths))
        console.print(grid.title, style="bold")
        console.print(table)
        if grid.caption:
            console.print(grid.caption, style="dim")
        console.print()
    for heading, lines in notes.items():
        console.print(heading, style="bold")
        for title, note in lines:
            console.print(f"  {title}: {note}")


def _write_utf8() -> None:
    """An ASCII locale or a Windows code page has no room for a Chinese persona's name."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")


def _figure(cell: tuple[str, str], detail_width: int) -> Text:
    figure, detail = cell
    # Rich strips ordinary spaces before it aligns a cell.
    padded = f" {detail}".ljust(detail_width + 1, "\u00a0") if detail_width else ""
    return Text.assemble(figure, (padded, "dim"))
