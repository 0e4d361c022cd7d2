"""Scores for any system's texts. No torch, no fairseq."""
