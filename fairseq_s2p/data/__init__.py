"""The prepared directory and the fairseq datasets that read it."""
