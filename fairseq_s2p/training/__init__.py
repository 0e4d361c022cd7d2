"""`s2p train`: the presets, and a thin front on fairseq-train."""
