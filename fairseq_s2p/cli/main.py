"""Puts the subcommands together, and turns the user's mistakes into one line and exit code 1."""

import logging

import typer

from fairseq_s2p.cli import (
    add_persona,
    evaluate,
    generate,
    personas,
    prepare,
    ratings,
    serve,
    train,
)
from fairseq_s2p.errors import exit_on_mistakes
from fairseq_s2p.garbage import collect_rarely

app = typer.Typer(
    help="Turn tables into text in a chosen persona's voice.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    prepare.prepare,
    train.train,
    generate.generate,
    personas.personas,
    add_persona.add_persona,
    serve.serve,
    evaluate.evaluate,
    train.flags,
):
    app.command()(command)
app.add_typer(ratings.app, name="ratings")


class _WarnOnce(logging.Filter):
    """Files are read twice, and would give each of their warnings twice."""

    def __init__(self) -> None:
        self._given: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno != logging.WARNING:
            return True
        is_new = record.getMessage() not in self._given
        self._given.add(record.getMessage())
        return is_new


def main() -> None:
    collect_rarely()
    log = logging.getLogger("fairseq_s2p")
    handler = logging.StreamHandler()
    handler.addFilter(_WarnOnce())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    with exit_on_mistakes():
        app()
