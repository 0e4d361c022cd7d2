"""Loads compat as soon as fairseq is imported, whether that is before or after this package.

Importing fairseq here would cost every command three seconds; doing nothing would break
`--user-dir` in a program that has already imported this package.
"""

import importlib
import logging
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType


class _RepairingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        # fairseq calls logging.basicConfig(level=DEBUG) on import; any handler disarms that.
        placeholder = logging.NullHandler()
        logging.root.addHandler(placeholder)
        try:
            super().exec_module(module)
        finally:
            logging.root.removeHandler(placeholder)
        importlib.import_module("fairseq_s2p.compat")


class _FairseqFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "fairseq" else None
        if spec is None or spec.origin is None:
            return None
        spec.loader = _RepairingLoader(name, spec.origin)
        return spec


def repair_fairseq_on_import() -> None:
    if "fairseq" in sys.modules:
        importlib.import_module("fairseq_s2p.compat")
    else:
        sys.meta_path.insert(0, _FairseqFinder())
