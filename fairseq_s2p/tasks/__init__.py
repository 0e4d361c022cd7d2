"""The fairseq task. --user-dir imports this folder but never criterions/, hence the plug-in."""

import fairseq_s2p.plugin  # noqa: F401
