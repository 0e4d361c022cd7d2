"""s2p evaluate"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, cast

from typer import Argument, Option

from fairseq_s2p.cli import column_flags as flags
from fairseq_s2p.errors import InputError
from fairseq_s2p.tables.columns import Columns
from fairseq_s2p.text.language import Language

ReferencesOption = Annotated[
    Path, Option(metavar="FILE", help="The test tables with their reference texts.")
]
PersonaOption = Annotated[
    str | None, Option(metavar="NAME", help="The persona of texts whose file names none.")
]
JsonOption = Annotated[bool, Option("--json", help="Print JSON and nothing else.")]


def evaluate(
    outputs: Annotated[
        list[Path],
        Argument(
            help="JSON Lines, fairseq-generate's log or one text a line."
            " Further files are tested against the first."
        ),
    ],
    references: ReferencesOption,
    data: Annotated[
        Path | None,
        Option(metavar="DIR", help="What `s2p prepare` wrote: wordings, plain and held-out text."),
    ] = None,
    judge: Annotated[
        Path | None,
        Option(metavar="FILE", help="Persona text for the judge, which training has not seen."),
    ] = None,
    persona: PersonaOption = None,
    measures: Annotated[
        str | None, Option(metavar="LIST", help="Only these, such as bleu,facts,voice.")
    ] = None,
    lm: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="For PPL: a Hugging Face causal model such as gpt2, or ngram, which needs no"
            " download and is the default for Chinese.",
        ),
    ] = None,
    language: Annotated[
        str | None, Option(metavar="en|zh", help="Found from the text by default.")
    ] = None,
    tokenize: Annotated[
        str | None, Option(metavar="13a|zh|none|char|intl", help="BLEU's tokenizer.")
    ] = None,
    lowercase: Annotated[
        bool | None, Option("--lowercase/--cased", help="Whether BLEU ignores case.")
    ] = None,
    resamples: Annotated[
        int, Option(metavar="N", help="For intervals and paired tests; 0 for neither.")
    ] = 1000,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a page with the texts marked.")
    ] = None,
    as_json: JsonOption = False,
    text_column: flags.Text = None,
    id_column: flags.Id = None,
    persona_column: Annotated[
        str | None, Option(metavar="NAME", help="Each reference's persona. Default: persona.")
    ] = None,
    ignore_column: flags.Ignore = None,
    rename: flags.Map = None,
    split_column: flags.Split = None,
) -> None:
    """Score texts for overlap, facts, voice and fluency."""
    from fairseq_s2p.evaluation import layout, scoring, terminal

    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{report}: the report's name must end in .html")
    columns = Columns.from_flags(text_column, id_column, ignore_column, rename, split_column)
    evaluation = scoring.evaluate(
        outputs,
        references,
        data=data,
        judge=judge,
        persona=persona,
        measures=measures,
        lm=lm,
        language=cast(Language | None, language),
        tokenize=tokenize,
        lowercase=lowercase,
        resamples=resamples,
        columns=replace(columns, persona=persona_column),
    )
    if report:  # before printing, which `| head` may cut short
        from fairseq_s2p.evaluation.report import write_report

        write_report(evaluation, report)
    if as_json:
        terminal.print_json(evaluation.to_dict())
    else:
        terminal.print_grids(layout.score_grids(evaluation), layout.notes(evaluation))
