"""An evaluation as one HTML page that needs no other file and runs no script."""

from base64 import b64encode
from importlib.resources import files
from pathlib import Path

import jinja2

from fairseq_s2p.evaluation import layout
from fairseq_s2p.evaluation.alignment import File
from fairseq_s2p.evaluation.marking import WORST_SHOWN, Marker
from fairseq_s2p.evaluation.plot import voice_against_facts
from fairseq_s2p.evaluation.results import Evaluation
from fairseq_s2p.tables.files import staged


def write_report(evaluation: Evaluation, path: File) -> None:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    svg = voice_against_facts(evaluation)
    page = environment.from_string(template).render(
        evaluation=evaluation,
        grids=layout.score_grids(evaluation),
        notes=layout.notes(evaluation),
        plot=svg and b64encode(svg.encode()).decode(),
        readings=[
            (scores.system, Marker(scores.system).worst_first()) for scores in evaluation.systems
        ],
        worst_shown=WORST_SHOWN,
    )
    with staged(Path(path)) as draft:
        draft.write_text(page, encoding="utf-8")
