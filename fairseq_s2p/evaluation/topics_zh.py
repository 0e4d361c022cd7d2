"""Topic in Chinese: content words, told by their parts of speech."""

import re
from collections import Counter
from collections.abc import Sequence

from fairseq_s2p.evaluation.tokens import MASK, lower_words, table_text, tagged
from fairseq_s2p.tables.records import PersonaSample, Table
from fairseq_s2p.text.language import count_han
from fairseq_s2p.text.words import is_punctuation

# First letters of jieba's tags. Voice: adverb, pronoun, auxiliary, particle, interjection,
# conjunction, preposition. Content: noun, verb, adjective.
VOICE_TAGS = "druyecp"
CONTENT_TAGS = "nva"
MIN_USES = 3
ONE_PERSONAS_SHARE = 0.8
TIMES_MORE_FREQUENT = 20
# A word that plain references use more often than this belongs to their subject too.
MAX_PLAIN_RATE = 1e-5

_EMOTICON = re.compile(r"\[[^\[\]]{1,12}\]")


class ChineseTopics:
    mask_signature = "all but function words and punctuation"
    leak_signature = "a content word of one persona that plain references all but lack"

    def __init__(self, samples: Sequence[PersonaSample], plain: Sequence[list[str]]):
        uses: Counter[tuple[str, str]] = Counter()
        sizes: Counter[str] = Counter()
        totals: Counter[str] = Counter()
        for sample in samples:
            words = _without_emoticons(sample.text)
            content = [word for word, tag in words if tag[0] in CONTENT_TAGS]
            sizes[sample.persona] += len(words)
            totals.update(content)
            uses.update((sample.persona, word) for word in content)
        plain_uses = Counter(word for text in plain for word in text)
        plain_size = max(plain_uses.total(), 1)
        self._words = {
            word
            for (persona, word), count in uses.items()
            if count >= max(MIN_USES, ONE_PERSONAS_SHARE * totals[word])
            and plain_uses[word] / plain_size
            <= min(MAX_PLAIN_RATE, count / sizes[persona] / TIMES_MORE_FREQUENT)
        }

    def masked(self, text: str) -> list[str]:
        return [
            word if is_punctuation(word) or (tag[0] in VOICE_TAGS and count_han(word)) else MASK
            for word, tag in _without_emoticons(text)
        ]

    def is_topic(self, word: str) -> bool:
        return word in self._words

    def leaks(self, table: Table, text: str) -> list[str]:
        given = table_text(table)
        found = self._words.intersection(lower_words(text, "zh"))
        return sorted(word for word in found if word not in given)


def _without_emoticons(text: str) -> list[tuple[str, str]]:
    return tagged(_EMOTICON.sub(" ", text))
