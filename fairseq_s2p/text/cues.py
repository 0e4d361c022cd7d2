"""Words that tell which field a value beside them belongs to: "high *rating*", "*near* Aromi"."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence

from fairseq_s2p.text.lexicon import FieldProfile
from fairseq_s2p.text.negation import CLAUSE_ENDS
from fairseq_s2p.text.spellings import field_words
from fairseq_s2p.text.tokens import FUNCTION_WORDS, Hit

REACH_BEFORE = 5
REACH_AFTER = 3
NO_FIELDS: frozenset[str] = frozenset()
_STOPS = CLAUSE_ENDS - {":", "("}


def neighbours(
    tokens: Sequence[str], hit: Hit, taken: Container[int]
) -> Iterator[tuple[int, bool]]:
    """Places in the hit's clause, nearest first, each with whether it comes after the hit.

    Another value's tokens, which are `taken`, end the clause: the words beyond belong to it.
    """
    reach_before, reach_after = (
        min(REACH_BEFORE, hit.start),
        min(REACH_AFTER, len(tokens) - hit.end),
    )
    for distance in range(REACH_BEFORE):
        after, before = hit.end + distance, hit.start - 1 - distance
        if distance < reach_after:
            # "rated high for its price": a preposition after a value opens another phrase.
            if after in taken or tokens[after] in _STOPS or tokens[after] in ("for", "at", "a"):
                reach_after = 0
            else:
                yield after, True
        if distance < reach_before:
            if before in taken or tokens[before] in _STOPS:
                reach_before = 0
            else:
                yield before, False


class Cues:
    """A field's cues are the words of its name and those learned for it."""

    def __init__(self, profiles: Mapping[str, FieldProfile], base: "Cues | None" = None) -> None:
        fields: defaultdict[tuple[str, bool], set[str]] = defaultdict(set)
        for name, profile in profiles.items():
            named = [word for word in field_words(name) if word not in FUNCTION_WORDS]
            for word in (*named, *profile.cues_before):
                fields[word, False].add(name)
            # A name such as "near" is learned to stand on one side only.
            for word in {*named} - {*profile.cues_before} | {*profile.cues_after}:
                fields[word, True].add(name)
        self._fields: dict[tuple[str, bool], frozenset[str]] = dict(base._fields) if base else {}
        for cue, names in fields.items():
            self._fields[cue] = self._fields.get(cue, NO_FIELDS) | names

    def nearest(self, tokens: Sequence[str], hit: Hit, taken: Container[int]) -> frozenset[str]:
        """The fields of the cue nearest to the hit."""
        for place, is_after in neighbours(tokens, hit, taken):
            word = tokens[place]
            if len(word) == 1:  # a Chinese word is two tokens
                word = "".join(
                    tokens[place : place + 2] if is_after else tokens[place - 1 : place + 1]
                )
            if fields := self._fields.get((word, is_after)):
                return fields
        return NO_FIELDS
