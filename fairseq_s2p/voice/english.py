"""The closed word classes of present-day English, which stand in for a part-of-speech tagger."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from fairseq_s2p.text.words import words


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = _set("a an the")
DETERMINERS = ARTICLES | _set("my your his her its our their this that these those some every")
SUBJECTS = _set(
    "i he she we they i'm i've i'll i'd he's she's we're we've they're it's that's there's"
)
SPEAKERS = _set("i you we one it")
# These point at something in the persona's own story.
REFERRING = _set("he she him her his they them their this these those here there")
COPULAS = _set("is are was were")
AUXILIARIES = COPULAS | _set(
    "am be been has have had do does did will would shall should can could may might must "
    "don't doesn't didn't isn't aren't won't can't not let"
)
CONJUNCTIONS = _set("and but or so for yet nor")
SUBORDINATORS = _set(
    "if when because though although while unless until till since whether where which who whom "
    "whose what how why that than as lest except before after neither"
)
PREPOSITIONS = _set("of in on at to from by with about into over under near upon through without")
CLOSED = (
    DETERMINERS | SUBJECTS | SPEAKERS | REFERRING | AUXILIARIES | CONJUNCTIONS | SUBORDINATORS
) | (PREPOSITIONS | _set("me us no all"))
DEGREE = _set(
    "very really quite rather pretty somewhat fairly extremely super totally truly highly "
    "relatively reasonably remarkably awfully terribly incredibly absolutely"
)
# Orders, partings, times and kin stand apart from a sentence as habits do, but only make sense
# in the scene that they come from.
SITUATED = _set(
    "go follow begin wait stay stop help speak hold sit stand rise run get give take leave away "
    "fare farewell goodbye bye adieu night morning today tomorrow yesterday again thanks thank "
    "please sorry welcome said says saying answered mother father son daughter brother sister "
    "wife husband uncle aunt cousin child children boy girl mum mom dad"
)
SENTENCE_ENDS = _set(". ! ? ...")


def lower_words(text: str) -> list[str]:
    return words(text.lower().replace("’", "'"), "en")


def find_names(texts: Iterable[str]) -> set[str]:
    """Words written with a capital inside a sentence at least as often as without, lower-cased."""
    balance: Counter[str] = Counter()
    capitalized = set()
    for text in texts:
        for before, word in pairwise(["."] + words(text.replace("’", "'"), "en")):  # noqa: RUF005
            stem = word.lower().removesuffix("'s")
            if word.islower():
                balance[stem] -= 1
            elif word[0].isupper() and (before[-1].isalnum() or before == ","):
                balance[stem] += 1
                capitalized.add(stem)
    names = {word for word in capitalized - CLOSED if balance[word] >= 0 and len(word) > 1}
    return names | {f"{name}'s" for name in names}
