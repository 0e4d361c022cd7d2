"""A persona sample as the persona encoder reads it: its label, sex, age and tokens."""

from fairseq_s2p.tables.records import MAX_AGE, SEXES
from fairseq_s2p.text.subwords import EOS, Subwords

# Label 0 is the plain voice; the personas follow in the manifest's order.
PLAIN_LABEL = 0
# Code 0 is "not given" for both attributes.
SEX_CODES = 1 + len(SEXES)
AGE_CODES = 2 + MAX_AGE
# The persona encoder reads the start of a longer sample.
MAX_SAMPLE_TOKENS = 96


def attribute_codes(sex: str | None, age: int | None) -> list[int]:
    return [0 if sex is None else 1 + list(SEXES).index(sex), 0 if age is None else 1 + age]


def sample_ids(subwords: Subwords, text: str) -> list[int]:
    return [*subwords.encode(text)[: MAX_SAMPLE_TOKENS - 1], EOS]
