"""Tables to text in a chosen persona's voice: S²P-CPD as a fairseq plug-in."""

from typing import TYPE_CHECKING, Any

from fairseq_s2p.errors import InputError
from fairseq_s2p.import_hook import repair_fairseq_on_import

if TYPE_CHECKING:
    from fairseq_s2p.writer import Writer

__all__ = ["InputError", "Writer"]

repair_fairseq_on_import()


def __getattr__(name: str) -> Any:
    # Writer brings torch with it, which `s2p --help` must not wait for.
    if name == "Writer":
        from fairseq_s2p.writer import Writer

        return Writer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
