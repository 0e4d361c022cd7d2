"""Persona samples made fit to train on, with a part held out for the judge."""

import logging
import random
from dataclasses import replace
from pathlib import Path

from fairseq_s2p.errors import InputError
from fairseq_s2p.tables.readers import read_personas
from fairseq_s2p.tables.records import EVERY_PERSONA, PLAIN, PersonaSample
from fairseq_s2p.text.cleaning import clean_text, has_contact_details

logger = logging.getLogger(__name__)

MAX_PERSONAS = 1_000
HOLD_OUT_ONE_IN = 5


def load_personas(
    path: Path, rng: random.Random
) -> tuple[dict[str, list[PersonaSample]], list[PersonaSample]]:
    """Each persona's samples for training, and the held-out ones."""
    spellings: dict[str, str] = {}
    by_persona: dict[str, dict[str, PersonaSample]] = {}
    private = 0
    for sample in read_personas(path):
        name = spellings.setdefault(sample.persona.casefold(), sample.persona)
        distinct = by_persona.setdefault(name, {})
        if has_contact_details(sample.text):
            private += 1
        elif clean_text(sample.text):
            distinct.setdefault(sample.text, replace(sample, persona=name))
    if reserved := spellings.keys() & {PLAIN, EVERY_PERSONA}:
        raise InputError(f"{path}: --persona {min(reserved)} has its own meaning; rename that one")
    if len(by_persona) > MAX_PERSONAS:
        raise InputError(f"{path}: {len(by_persona):,} personas; the limit is {MAX_PERSONAS:,}")
    if private:
        logger.info(f"{path}: left out {private:,} samples that hold contact details")

    training, held_out = {}, []
    for name, distinct in by_persona.items():
        if not distinct:
            raise InputError(f"{path}: {name!r} has no usable sample")
        samples = rng.sample(list(distinct.values()), len(distinct))
        count = len(samples) // HOLD_OUT_ONE_IN
        held_out += samples[:count]
        training[name] = [replace(each, text=clean_text(each.text)) for each in samples[count:]]
    return training, held_out
