"""s2p ratings export, s2p ratings score"""

import logging
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from fairseq_s2p.cli.evaluate import JsonOption, PersonaOption, ReferencesOption

log = logging.getLogger(__name__)

app = Typer(
    help="Run a blind A/B study with human raters.", no_args_is_help=True, rich_markup_mode=None
)


@app.command()
def export(
    outputs: Annotated[
        list[Path], Argument(help="Your system's outputs, then those of each rival.")
    ],
    references: ReferencesOption,
    out: Annotated[Path, Option(metavar="FILE", help="The sheet: .xlsx or .csv.")],
    key: Annotated[
        Path | None,
        Option(metavar="FILE", help="Which side is whose. [default: OUT's name with .key.json]"),
    ] = None,
    samples: Annotated[
        Path | None, Option(metavar="FILE", help="Persona text, of which each row shows a little.")
    ] = None,
    persona: PersonaOption = None,
    cases: Annotated[int, Option(metavar="N", help="Cases for each rival.")] = 200,
    seed: Annotated[
        int, Option(metavar="N", help="For the cases, their order and their sides.")
    ] = 1,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the sheet and key.")] = False,
) -> None:
    """Write a blind, shuffled sheet to give to each rater, and its key."""
    from fairseq_s2p.evaluation.study import export_sheet

    rows, key = export_sheet(
        outputs,
        references,
        out,
        key=key,
        samples=samples,
        persona=persona,
        cases=cases,
        seed=seed,
        overwrite=overwrite,
    )
    log.info("Wrote %d rows to %s. Keep %s from the raters.", rows, out, key)


@app.command()
def score(
    sheets: Annotated[list[Path], Argument(help="The filled sheets, one for each rater.")],
    key: Annotated[Path, Option(metavar="FILE", help="The key that `export` wrote.")],
    as_json: JsonOption = False,
) -> None:
    """Print win, loss, tie and Fleiss' kappa against each rival."""
    from fairseq_s2p.evaluation import layout, ratings, terminal

    comparisons = ratings.score_sheets(key, sheets)
    if as_json:
        terminal.print_json(list(map(asdict, comparisons)))
    else:
        terminal.print_grids([layout.ratings_grid(comparisons)], layout.ratings_notes(comparisons))
