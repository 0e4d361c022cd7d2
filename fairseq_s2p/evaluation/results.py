"""Scores as the caller gets them, and as JSON."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairseq_s2p.evaluation.system import System

# Each measure's key and its name in print, in the order of the tables.
TITLES = {
    "bleu": "BLEU",
    "rouge_l": "ROUGE-L",
    "chrf": "chrF",
    "parent": "PARENT",
    "acc": "ACC",
    "facts": "facts",
    "invented": "invented",
    "voice": "voice",
    "voice_inner": "voice, inner clauses",
    "habit": "habit",
    "leak": "leak",
    "loop": "loop",
    "catchphrase": "catchphrase",
    "joint": "joint",
    "ppl": "PPL",
    "distinct_1": "distinct-1",
    "distinct_2": "distinct-2",
}
LOWER_IS_BETTER = frozenset(("invented", "leak", "loop", "catchphrase", "ppl"))
YARDSTICK_TITLES = {
    "reference_facts": "the references' own facts",
    "reference_invented": "the references' own invented",
    "judge_accuracy": "the judge on real persona text",
    "judge_chance": "the judge's chance level",
}
SIGNIFICANT_DIGITS = 6


@dataclass(frozen=True)
class Score:
    """`value` is None when the measure was not computed, and `reason` then says why.

    `interval` is the 95% interval; `p_value` compares the system with the first one given.
    """

    value: float | None
    signature: str = ""
    reason: str = ""
    interval: tuple[float, float] | None = None
    p_value: float | None = None


@dataclass(frozen=True)
class SystemScores:
    """`personas` holds the same measures for each persona alone, the plain voice as "plain"."""

    system: "System" = field(repr=False, compare=False)
    scores: dict[str, Score]
    personas: dict[str, dict[str, Score]]

    @property
    def name(self) -> str:
        return self.system.name

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "texts": len(self.system.segments),
            **_attribute(self.scores, "value", keep_none=True),
            "personas": {
                persona: _attribute(scores, "value", keep_none=True)
                for persona, scores in self.personas.items()
            },
            "intervals": _attribute(self.scores, "interval"),
            "p_values": _attribute(self.scores, "p_value"),
            **_explanations(self.scores),
        }


@dataclass(frozen=True)
class Evaluation:
    """`yardstick` holds what to read the scores against, under the keys of YARDSTICK_TITLES."""

    systems: list[SystemScores]
    yardstick: dict[str, Score]
    language: str
    tables: int
    resamples: int

    def __getitem__(self, measure: str) -> Score:
        """A score of the first system."""
        return self.systems[0].scores[measure]

    def to_dict(self) -> dict[str, Any]:
        """One system's scores lie at the top level, and those of several under "systems"."""
        systems = [system.to_dict() for system in self.systems]
        return {
            **(systems[0] if len(systems) == 1 else {"systems": systems}),
            "language": self.language,
            "tables": self.tables,
            "resamples": self.resamples,
            "yardstick": {
                **_attribute(self.yardstick, "value", keep_none=True),
                **_explanations(self.yardstick),
            },
        }


def _explanations(scores: dict[str, Score]) -> dict[str, Any]:
    return {
        "signatures": _attribute(scores, "signature"),
        "not_computed": _attribute(scores, "reason"),
    }


def _attribute(scores: dict[str, Score], name: str, keep_none: bool = False) -> dict[str, Any]:
    values = {key: _rounded(getattr(score, name)) for key, score in scores.items()}
    return {key: value for key, value in values.items() if keep_none or value}


def _rounded(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_rounded(item) for item in value]
    return float(f"{value:.{SIGNIFICANT_DIGITS}g}") if isinstance(value, float) else value
