"""Voice against facts, as SVG."""

import io
import warnings
from itertools import cycle
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fairseq_s2p.evaluation.results import YARDSTICK_TITLES, Evaluation, Score, SystemScores

# The browser draws the letters, so Chinese needs no font here; a $ in a name is no formula.
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "s2p",
    "text.parse_math": False,
    "font.size": 9,
}
SHAPES = "s^Dvx+*<>p"


def voice_against_facts(evaluation: Evaluation) -> str | None:
    """None unless some system has both scores."""
    systems = [system for system in evaluation.systems if _point(system.scores)]
    if not systems:
        return None
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(8.5, 4.4), layout="constrained")
        axes = figure.subplots()
        personas = {
            name for system in systems for name, scores in system.personas.items() if _point(scores)
        }
        shapes = dict(zip(sorted(personas), cycle(SHAPES), strict=False))
        handles = [
            _draw_system(axes, system, f"C{place}", shapes) for place, system in enumerate(systems)
        ]
        names = [system.name for system in systems]
        if len(shapes) <= len(SHAPES):  # beyond that, a shape stands for no one persona
            handles += [
                axes.plot([], [], shape, color="0.3", mfc="none")[0] for shape in shapes.values()
            ]
            names += shapes
        for key, draw, style in (
            ("reference_facts", axes.axvline, "-"),
            ("judge_accuracy", axes.axhline, "--"),
            ("judge_chance", axes.axhline, ":"),
        ):
            if (score := evaluation.yardstick.get(key)) and score.value is not None:
                handles.append(draw(score.value, color="0.6", linestyle=style, lw=1, zorder=0))
                names.append(YARDSTICK_TITLES[key])
        left = min(axes.get_xlim()[0], 95)
        axes.set(xlabel="facts, %", ylabel="voice, %", ylim=(-3, 103))
        axes.set_xlim(left, 100 + (100 - left) / 30)
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(handles, names, loc="outside right upper", frameon=False)
        svg = io.StringIO()
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()


def _draw_system(axes: Axes, system: SystemScores, colour: str, shapes: dict[str, str]) -> Artist:
    """A large point with its intervals, and a small shape for each persona."""
    for persona, scores in system.personas.items():
        if point := _point(scores):
            axes.plot(*point, shapes[persona], color=colour, markerfacecolor="none")
    x, y = _point(system.scores) or (0, 0)
    facts, voice = system.scores["facts"].interval, system.scores["voice"].interval
    if facts and voice:
        axes.plot(facts, [y, y], [x, x], voice, color=colour)
    return axes.plot(x, y, "o", color=colour, markersize=9)[0]


def _point(scores: dict[str, Score]) -> tuple[float, float] | None:
    facts, voice = (scores[key].value if key in scores else None for key in ("facts", "voice"))
    return None if facts is None or voice is None else (facts, voice)
