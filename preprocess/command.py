"""The options, the output and the error handling that the scripts share."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from fairseq_s2p.errors import InputError, exit_on_mistakes
from fairseq_s2p.tables.files import staged
from fairseq_s2p.tables.readers import read_pairs
from fairseq_s2p.tables.records import Pair, PersonaSample
from fairseq_s2p.tables.writers import write_records

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")]
Source = Annotated[
    Path | None, typer.Option(help="A local file or folder, in place of the download.")
]
Url = Annotated[
    str | None, typer.Option(help="A mirror: the address of a folder with the published files.")
]
Cache = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where downloads are kept. Default: the user's cache folder."),
]


def run(main: Callable[..., None]) -> None:
    """Run `main` as a command, with the user's mistakes as one line and exit code 1."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command()(main)
    with exit_on_mistakes():
        app()


def write_files(out: Path, files: Mapping[str, Iterable[Pair | PersonaSample]]) -> None:
    """Write each NAME.jsonl. None appears until all are complete."""
    with ExitStack() as drafts:
        counts = {
            name: write_records(drafts.enter_context(staged(out / f"{name}.jsonl")), records)
            for name, records in files.items()
        }
    for name, count in counts.items():
        print(f"{out / name}.jsonl: {count:,} rows", file=sys.stderr)


def write_splits(out: Path, paths: Mapping[str, Path]) -> None:
    write_files(out, {split: _pairs_with_texts(path) for split, path in paths.items()})


def _pairs_with_texts(path: Path) -> Iterator[Pair]:
    has_text = False
    for pair in read_pairs(path):
        has_text = has_text or bool(pair.text)
        yield pair
    if not has_text:
        raise InputError(f"{path}: the tables have no texts")
