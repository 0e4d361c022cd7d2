"""The systems that `--system` names."""

from dataclasses import dataclass

from fairseq_s2p.errors import InputError


@dataclass(frozen=True)
class System:
    voiced: bool  # trains on the voiced triples, and asks for habits when it writes
    plain_share: float  # of the rows of an epoch that keep the plain voice


DEFAULT_SYSTEM = "s2p"
SYSTEMS = {
    "s2p": System(voiced=True, plain_share=0.5),
    "s2p-paper": System(voiced=False, plain_share=0.0),
}


def find_system(name: str) -> System:
    if name not in SYSTEMS:
        raise InputError(f"unknown system {name!r}; there are: {', '.join(SYSTEMS)}")
    return SYSTEMS[name]
