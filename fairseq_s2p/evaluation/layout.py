"""An evaluation as tables of strings, which the terminal and the report both show."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from fairseq_s2p.evaluation.results import (
    LOWER_IS_BETTER,
    TITLES,
    YARDSTICK_TITLES,
    Evaluation,
    Score,
)
from fairseq_s2p.evaluation.significance import CONFIDENCE

if TYPE_CHECKING:
    from fairseq_s2p.evaluation.ratings import Comparison


@dataclass(frozen=True)
class Grid:
    """A cell is a figure and the smaller print beside it."""

    title: str
    header: list[str]
    rows: list[tuple[str, list[tuple[str, str]]]]
    caption: str = ""


def score_grids(evaluation: Evaluation) -> list[Grid]:
    systems = evaluation.systems
    caption = "↓ lower is better."
    if evaluation.resamples:
        caption += f" In brackets, {CONFIDENCE}% intervals from {evaluation.resamples:,} resamples."
        if len(systems) > 1:
            caption += f" p: paired randomization test against {systems[0].name}."
    columns = {system.name: system.scores for system in systems}
    grids = [_grid(f"Scores on {evaluation.tables:,} tables", columns, caption)]
    grids += [
        _grid(f"{system.name}, by persona", system.personas)
        for system in systems
        if len(system.personas) > 1
    ]
    if rows := [
        (title, [_cell(evaluation.yardstick[key])])
        for key, title in YARDSTICK_TITLES.items()
        if key in evaluation.yardstick
    ]:
        grids.append(Grid("For comparison", [""], rows))
    return grids


def notes(evaluation: Evaluation) -> dict[str, list[tuple[str, str]]]:
    """Under each heading, measures with their signatures or their reasons."""
    found = {
        "Not computed": _notes(evaluation, "reason"),
        "Signatures": _notes(evaluation, "signature"),
    }
    return {heading: lines for heading, lines in found.items() if lines}


def ratings_grid(comparisons: list["Comparison"]) -> Grid:
    """The layout of the paper's Table 3, with a test of wins against losses added."""
    rows = []
    for row in comparisons:
        figures = [f"{share:.0f}%" for share in (row.win, row.loss, row.tie)]
        figures += ["–" if row.kappa is None else f"{row.kappa:.3f}", f"{row.p_value:.2g}"]
        rows.append((row.rival, [(figure, "") for figure in figures]))
    first = comparisons[0]
    caption = f"Cases: {first.cases}. Raters: {first.raters}. p: sign test on the cases."
    return Grid(f"{first.system} against", ["Win", "Loss", "Tie", "kappa", "p"], rows, caption)


def ratings_notes(comparisons: list["Comparison"]) -> dict[str, list[tuple[str, str]]]:
    lines = [(f"kappa ({row.rival})", row.why_no_kappa) for row in comparisons if row.why_no_kappa]
    return {"Not computed": lines} if lines else {}


def _notes(evaluation: Evaluation, attribute: str) -> list[tuple[str, str]]:
    lines = []
    for key in evaluation.systems[0].scores:
        said = {
            system.name: getattr(system.scores[key], attribute) for system in evaluation.systems
        }
        if len(set(said.values())) == 1:
            lines.append((TITLES[key], said.popitem()[1]))
        else:
            lines += [(f"{TITLES[key]} ({name})", note) for name, note in said.items()]
    for key, score in evaluation.yardstick.items():
        lines.append((YARDSTICK_TITLES[key], getattr(score, attribute)))
    return [(title, note) for title, note in lines if note]


def _grid(title: str, columns: dict[str, dict[str, Score]], caption: str = "") -> Grid:
    rows = [
        (
            TITLES[key] + (" ↓" if key in LOWER_IS_BETTER else ""),
            [_cell(scores[key]) for scores in columns.values()],
        )
        for key in next(iter(columns.values()))
    ]
    return Grid(title, list(columns), rows, caption)


def _cell(score: Score) -> tuple[str, str]:
    if score.value is None:
        return "–", ""
    details = []
    if score.interval:
        details.append("[{:.1f}, {:.1f}]".format(*score.interval))
    if score.p_value is not None:
        details.append(f"p={score.p_value:.2g}")
    return f"{score.value:.2f}", " ".join(details)
