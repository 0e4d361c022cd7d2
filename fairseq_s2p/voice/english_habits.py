"""Counts each English persona's habits, by the place in a sentence that they take."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from fairseq_s2p.text.profanity import is_profane
from fairseq_s2p.text.words import is_punctuation
from fairseq_s2p.voice import english
from fairseq_s2p.voice.english_evidence import (
    MIN_USES,
    Evidence,
    Phrase,
    clause_leads,
    clauses_of,
    detached_phrases,
    gather_evidence,
    is_copula,
    is_formula,
    phrases_in,
    split_sentences,
)
from fairseq_s2p.voice.english_names import possible_names

MIN_MARK_SHARE = 0.1
ENOUGH_PHRASES = 7
_LAUGHTER = re.compile(r"(?:h[ae]){2,}h?|lol")


def _counter() -> Counter[str]:
    return Counter()


@dataclass
class EnglishHabits:
    openers: Counter[str] = field(default_factory=_counter)  # "Well, it is"
    leads: Counter[str] = field(default_factory=_counter)  # "I daresay it is"
    asides: Counter[str] = field(default_factory=_counter)  # "it is, I believe, a"
    closers: Counter[str] = field(default_factory=_counter)  # "it is red, you know."
    adverbs: Counter[str] = field(default_factory=_counter)  # "it is honestly a"
    degrees: Counter[str] = field(default_factory=_counter)  # "it is rather cheap"
    joiners: Counter[str] = field(default_factory=_counter)  # "it is red; and it is"
    end_marks: Counter[str] = field(default_factory=_counter)
    words: Counter[str] = field(default_factory=_counter)  # all that the persona uses
    unpunctuated: bool = False  # as in a transcript

    @property
    def phrases(self) -> list[Counter[str]]:
        return [self.openers, self.leads, self.asides, self.closers]


def mine_habits(texts: Mapping[str, Sequence[str]]) -> dict[str, EnglishHabits]:
    """All personas are evidence that a phrase is a habit; each keeps those that it uses."""
    names = possible_names([text for persona in texts.values() for text in persona])
    sentences = {
        persona: [sentence for text in own for sentence in split_sentences(text)]
        for persona, own in texts.items()
    }
    everything = [sentence for own in sentences.values() for sentence in own]
    evidence = gather_evidence(everything, names)
    habits = {persona: _habits_of(own, evidence) for persona, own in sentences.items()}
    _give_up_borrowed_phrases(habits, {persona: len(own) for persona, own in sentences.items()})
    return habits


def _give_up_borrowed_phrases(
    habits: Mapping[str, EnglishHabits], sizes: Mapping[str, int]
) -> None:
    """A persona with phrases to spare leaves alone those that another uses far more often."""
    uses: dict[str, Counter[str]] = {
        name: sum(own.phrases, Counter()) for name, own in habits.items()
    }
    highest: dict[str, float] = defaultdict(float)
    for persona, own in uses.items():
        for phrase, count in own.items():
            highest[phrase] = max(highest[phrase], count / sizes[persona])
    for persona, own in uses.items():
        for phrase, count in reversed(own.most_common()[ENOUGH_PHRASES:]):
            if highest[phrase] >= 2 * count / sizes[persona]:
                for counts in habits[persona].phrases:
                    del counts[phrase]


def _formulas(sentence: list[str]) -> Iterator[Phrase]:
    yield from (p for p in phrases_in(sentence) if p[0] == "i" and is_formula(p))
    # Inside a clause, "my friend" is spoken of and not to.
    endings = (
        clause[-size:] for clause in clauses_of(sentence) for size in (2, 3)[: len(clause) - 1]
    )
    yield from (p for p in endings if p[0] == "my" and is_formula(p))


def _habits_of(sentences: list[list[str]], evidence: Evidence) -> EnglishHabits:
    # Messages lack a last full stop too, but they have commas.
    punctuated = sum(is_punctuation(sentence[-1]) or "," in sentence for sentence in sentences)
    is_transcript = 5 * punctuated < len(sentences)
    habits = EnglishHabits(unpunctuated=is_transcript)
    slots = {"first": habits.openers, "middle": habits.asides, "last": habits.closers}
    for sentence in sentences:
        for phrase, place in detached_phrases(sentence):
            if phrase in evidence.asides:
                slots[place][" ".join(phrase)] += 1
        if leads := [lead for lead, _ in clause_leads(sentence) if lead in evidence.leads]:
            # A transcript has no comma to tell "well, it is" from "I think it is".
            is_set_off = is_transcript and not {*leads[-1]} & english.CLOSED
            (habits.openers if is_set_off else habits.leads)[" ".join(leads[-1])] += 1
        habits.words.update(sentence)
        habits.closers.update(filter(_LAUGHTER.fullmatch, sentence[-3:]))
        habits.end_marks.update({"!", "..."}.intersection(sentence[-1:]))
        for before, word, after in zip(sentence, sentence[1:], sentence[2:], strict=False):
            if word == "and" and (before in (";", ":") or is_transcript):
                habits.joiners[f"{'' if is_transcript else before} and"] += 1
            elif not is_copula(before):
                continue
            elif word in evidence.degrees and after not in english.CLOSED:
                habits.degrees[word] += 1
            elif word.endswith("ly") and word != "only" and after in english.DETERMINERS:
                habits.adverbs[word] += not is_profane(word)
    # "Well" opens sentences, and only seems to close one that was cut short.
    for text in [
        text for text in habits.closers if habits.openers[text] > 3 * habits.closers[text]
    ]:
        del habits.closers[text]
    # A comment or an address may stand anywhere, wherever this persona was seen to make it.
    for phrase, count in Counter(p for sentence in sentences for p in _formulas(sentence)).items():
        if not is_transcript:
            is_lead = phrase[-1] in english.COMMENTING - english.ADDRESSING - {"say", "mean"}
            text = " ".join(phrase)
            for counts in (habits.asides, habits.leads if is_lead else habits.openers):
                counts[text] = max(counts[text], count)
            if phrase[0] == "my":
                habits.closers[text] = count
    for text in sorted(english.MARKERS.intersection(habits.asides) - {*habits.openers}):
        habits.openers[text] = 1
    # Inside a sentence, only what this persona also says at its end, or says about itself.
    for text in [text for text in habits.asides if text not in habits.closers]:
        if not text.startswith("i "):
            del habits.asides[text]
    for phrase in (phrase for sentence in sentences for phrase in phrases_in(sentence)):
        if is_transcript and phrase in evidence.fillers:
            text = " ".join(phrase)
            habits.leads.pop(text, None)
            habits.asides[text] += 1
            (habits.closers if phrase[0] == "you" else habits.openers)[text] += 1
    for counts, least in [
        (habits.adverbs, MIN_USES),
        (habits.degrees, MIN_USES),
        (habits.joiners, MIN_MARK_SHARE * len(sentences) / 2),
        (habits.end_marks, MIN_MARK_SHARE * len(sentences)),
    ]:
        for text in [text for text, count in counts.items() if count < least]:
            del counts[text]
    return habits
