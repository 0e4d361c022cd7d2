"""Topic in English: names, told by their capitals, and nouns, told by a determiner."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from itertools import groupby, pairwise

from fairseq_s2p.evaluation.tokens import MASK, lower_words, normalized, table_text
from fairseq_s2p.tables.records import PersonaSample, Table
from fairseq_s2p.text.words import is_punctuation, words

DETERMINERS = {"a", "an", "the", "my", "thy", "your", "his", "its", "our", "their"}
# "Oh God" and "my God" exclaim, and say nothing about God.
INVOCATIONS = {"o", "oh", "my"}
MAX_ADDRESS_WORDS = 4
SENTENCE_ENDS = set(".!?:;\"'“")
OPEN_ENDED = 1.5  # words used only once, for each plain text; a name alone would give 1
RARE_SHARE = 0.02  # of a persona's sentences
NOMINAL_SHARE = 0.1  # of a word's uses follow a determiner
NOUN_SHARE = 0.5  # of a word's uses head a noun phrase


class EnglishTopics:
    mask_signature = "names"
    leak_signature = "a name, a rare noun of a persona, or any noun with another rare word"

    def __init__(self, samples: Sequence[PersonaSample], plain: Sequence[list[str]]):
        cased = [words(normalized(sample.text), "en") for sample in samples]
        lowered = [[word.lower() for word in text] for text in cased]
        plain_uses = Counter(word for text in plain for word in text)
        self._plain = set(plain_uses)
        self._said = {word for text in lowered for word in text}
        # Where plain texts keep bringing new words, a new word is no sign of a persona.
        once = sum(count == 1 and word.isalpha() for word, count in plain_uses.items())
        self._is_open_ended = once > OPEN_ENDED * len(plain)
        if self._is_open_ended:
            self.leak_signature += "|words:the judge's only"

        capitals = Counter(word for text in cased for word in _capitalized(text))
        lower_case = Counter(word for text in cased for word in text if word.islower())
        # Verse capitalises "And" in mid-sentence too, but less often than it writes "and".
        self._names = {word for word, count in capitals.items() if count > lower_case[word]}
        self._ordinary = set(lower_case) - self._names

        everything = [*lowered, *plain]
        self._uses = Counter(word for text in everything for word in text)
        self._determined = Counter(
            word for text in everything for before, word in pairwise(text) if before in DETERMINERS
        )
        heads = Counter(word for text in lowered for word in self._heads(_unaddressed(text)))
        uses = Counter(word for text in lowered for word in text)
        self._nouns = {word for word, count in heads.items() if count >= NOUN_SHARE * uses[word]}

        sizes = Counter(sample.persona for sample in samples)
        sentences = Counter(
            (sample.persona, word)
            for sample, text in zip(samples, lowered, strict=True)
            for word in set(text)
        )
        self._frequent = {
            word
            for (persona, word), count in sentences.items()
            if count > max(2, RARE_SHARE * sizes[persona])
        }

    def masked(self, text: str) -> list[str]:
        return [MASK if word in self._names else word for word in lower_words(text, "en")]

    def is_topic(self, word: str) -> bool:
        return word in self._names or word in self._nouns

    def leaks(self, table: Table, text: str) -> list[str]:
        lowered = _unaddressed(lower_words(text, "en"))
        foreign = {word for word in set(lowered) - self._plain if word[0].isalpha()}
        if self._is_open_ended:
            foreign &= self._said
        given = set(lower_words(table_text(table), "en")) if foreign else set()
        foreign = {word for word in foreign - given if word.removesuffix("'s") not in given}
        if not foreign:
            return []
        cased = words(normalized(text), "en")
        # Where a text has capitals at all, "lord" is not "Lord".
        written_as_names = foreign
        if not text.islower():
            written_as_names = {word.lower() for word in cased if word[0].isupper()}
        names = (self._names & written_as_names) | (set(_capitalized(cased)) - self._ordinary)
        names &= {word for before, word in pairwise(["", *lowered]) if before not in INVOCATIONS}
        rare = foreign - self._frequent
        nouns = rare.intersection(self._heads(lowered, given))
        known_nouns = rare & self._nouns
        if (nouns or known_nouns) and len(rare) > 1:
            return sorted((names & foreign) | nouns | known_nouns)
        return sorted((names & foreign) | (nouns & known_nouns))

    def _heads(self, text: list[str], given: Set[str] = frozenset()) -> Iterator[str]:
        """The last word of each noun phrase: "pub" and not "goodly" in "a goodly pub"."""
        for start, determiner in enumerate(text[:-1]):
            if determiner not in DETERMINERS:
                continue
            end = start + 2
            while end < len(text) and self._is_nominal(text[end], given):
                end += 1
            if not is_punctuation(text[end - 1]):
                yield text[end - 1]

    def _is_nominal(self, word: str, given: Set[str]) -> bool:
        if not self._uses[word]:
            return word in given
        return self._determined[word] >= NOMINAL_SHARE * self._uses[word]


def _unaddressed(text: list[str]) -> list[str]:
    """Without the short clauses that address somebody: "my lord", "good my liege"."""
    if "my" not in text:
        return text
    clauses = (list(clause) for _, clause in groupby(text, is_punctuation))
    return [
        word
        for clause in clauses
        if not ("my" in clause[:2] and len(clause) <= MAX_ADDRESS_WORDS)
        for word in clause
    ]


def _capitalized(text: list[str]) -> list[str]:
    """Words with a capital that no sentence start explains, lower-cased."""
    return [
        word.lower()
        for before, word in pairwise(text)
        if word[0].isupper()
        and before[-1] not in SENTENCE_ENDS
        and len(word.partition("'")[0]) > 1  # I, I'll, O
    ]
