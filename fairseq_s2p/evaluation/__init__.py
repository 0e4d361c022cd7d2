"""Scores for any system's texts. No torch, no fairseq."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairseq_s2p.evaluation.scoring import evaluate

__all__ = ["evaluate"]


def __getattr__(name: str) -> Any:
    # Training imports evaluation.bleu, and should not wait for scikit-learn.
    if name == "evaluate":
        from fairseq_s2p.evaluation.scoring import evaluate

        return evaluate
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
