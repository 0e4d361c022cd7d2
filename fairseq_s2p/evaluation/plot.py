"""Voice against facts, as SVG."""

import io
import warnings
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fairseq_s2p.evaluation.results import YARDSTICK_TITLES, Evaluation, SystemScores

# The browser draws the letters, so Chinese needs no font here; a $ in a name is no formula.
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "s2p",
    "text.parse_math": False,
    "font.size": 9,
}
LABEL_GAP = 4.5  # in points of voice


def voice_against_facts(evaluation: Evaluation) -> str | None:
    """None unless some system has both scores."""
    systems = [
        system
        for system in evaluation.systems
        if all(
            key in system.scores and system.scores[key].value is not None
            for key in ("voice", "facts")
        )
    ]
    if not systems:
        return None
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(7.5, 4.8), layout="constrained")
        axes = figure.subplots()
        handles = [_draw_system(axes, system, f"C{place}") for place, system in enumerate(systems)]
        names = [system.name for system in systems]
        for key, draw, style in (
            ("reference_facts", axes.axvline, "-"),
            ("judge_accuracy", axes.axhline, "--"),
            ("judge_chance", axes.axhline, ":"),
        ):
            if (score := evaluation.yardstick.get(key)) and score.value is not None:
                handles.append(draw(score.value, color="0.6", linestyle=style, lw=1, zorder=0))
                names.append(YARDSTICK_TITLES[key])
        left = min(axes.get_xlim()[0], 95)
        axes.set(xlabel="facts, %", ylabel="voice, %", ylim=(-3, 104))
        axes.set_xlim(left, 100 + (100 - left) / 5)  # room for the personas' names
        axes.set_xticks([tick for tick in axes.get_xticks() if max(left, 0) <= tick <= 100])
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(handles, names, loc="outside lower center", ncols=3, frameon=False)
        svg = io.StringIO()
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()


def _draw_system(axes: Axes, system: SystemScores, colour: str) -> Artist:
    """A large point with its intervals, and a small named one for each persona."""
    facts, voice = system.scores["facts"], system.scores["voice"]
    middle_x, middle_y = facts.value or 0.0, voice.value or 0.0
    if facts.interval and voice.interval:
        axes.plot(facts.interval, [middle_y] * 2, [middle_x] * 2, voice.interval, color=colour)
    points = [
        (scores["voice"].value, scores["facts"].value, persona)
        for persona, scores in system.personas.items()
        if scores["voice"].value is not None and scores["facts"].value is not None
    ]
    label_height = 100 + LABEL_GAP
    for y, x, persona in sorted(points, reverse=True):
        label_height = min(y, label_height - LABEL_GAP)
        axes.plot(x, y, "o", color=colour, markersize=4, alpha=0.6)
        label = axes.annotate(persona, (x, label_height), (7, 0), textcoords="offset points")
        label.set(color=colour, va="center", size=8)
    return axes.plot(middle_x, middle_y, "o", color=colour, markersize=9)[0]
