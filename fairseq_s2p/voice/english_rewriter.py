"""Puts an English persona's habits where a sentence has room for them."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence, Set

from fairseq_s2p.text.facts import Mention
from fairseq_s2p.text.language import is_lower_case, is_tokenized
from fairseq_s2p.voice import english
from fairseq_s2p.voice.edits import Edit, compatible, pick
from fairseq_s2p.voice.english_evidence import is_address
from fairseq_s2p.voice.english_forms import PlainWords, mine_forms
from fairseq_s2p.voice.english_habits import EnglishHabits, mine_habits

WORDS_PER_HABIT = 6
FAMILIAR_USES = 4
MIN_HABITS, MAX_HABITS = 3, 5

# A stop after a short word may end an abbreviation: "St. Ives", "j. smith".
_SENTENCE_BREAK = re.compile(r"(?<=\w\w\w)\. +(?=\w)|(?<=\d)\. +(?=\w)| \. (?=\w)")
_TEXT_END = re.compile(r" ?\.$")
_COPULA = re.compile(rf"(?<=\w) (?:{'|'.join(sorted(english.COPULAS))})(?= (?:a|an|the) )")
_PAUSE = re.compile(r"(?<=\w) ?,?(?= (?:and it|and is|and has|but|with|which) )")
_SUBJECT = re.compile(r"(?:it|its|they|he|she|there|the|this)\b", re.IGNORECASE)
_MARK = re.compile(r" ?[.,!]")
_SLIP = re.compile(r"\. +[a-z]|[a-z] (?:It|They|Its) |\w\.[A-Z][a-z]| \.|  ")
_WORD = re.compile(r"[^\W\d_]+")


def english_rewriters(
    texts: Mapping[str, Sequence[str]], plain_texts: Sequence[str]
) -> dict[str, "EnglishRewriter"]:
    plain = PlainWords(plain_texts)
    space = " " if is_tokenized(plain_texts) else ""
    cased = not is_lower_case(plain_texts)
    return {
        persona: EnglishRewriter(habits, mine_forms(texts[persona], plain), plain, space, cased)
        for persona, habits in mine_habits(texts).items()
    }


class EnglishRewriter:
    def __init__(
        self, own: EnglishHabits, forms: dict[str, str], plain: PlainWords, space: str, cased: bool
    ) -> None:
        """`space` goes before a punctuation mark; without `cased`, all is in lower case."""
        self.own = own
        self.forms = forms
        self.plain = plain
        self.comma = "" if own.unpunctuated else f"{space},"
        self.space = space
        self.cased = cased
        longest_first = sorted(forms, key=len, reverse=True)
        self._form = re.compile(rf"\b(?:{'|'.join(longest_first) or '$^'})(?= \w)", re.IGNORECASE)

    def propose(
        self,
        text: str,
        mentions: Sequence[Mention],
        avoid: Set[str],
        count: int,
        rng: random.Random,
    ) -> list[list[Edit]]:
        end = _TEXT_END.search(text)
        if end is None or (self.cased and (not text[0].isupper() or _SLIP.search(text))):
            return []
        most = min(max(round(text.count(" ") / WORDS_PER_HABIT), MIN_HABITS), MAX_HABITS)
        proposals = []
        for _ in range(count):
            # Each kind of edit once or twice, at a random place, and openings most often.
            kinds = [
                (3.0, self._openings(text, 0, 0, mentions, rng)),
                (0.5, self._openings(text, 0, 0, mentions, rng)),  # in case the first is overused
                (1.0, self._later_openings(text, mentions, rng)),
                (1.5, self._closings(text, end, rng)),
                (1.0, self._asides(text, rng)),
                (1.0, self._degrees(text, rng)),
                (3.0, self._own_forms(text)),
            ]
            drawn = [
                (rng.expovariate(weight / (1 + 2 * again)), edit)
                for weight, found in kinds
                for edits in [list(found)]
                for again, edit in enumerate(rng.sample(edits, min(len(edits), 2)))
            ]
            edits = [edit for _, edit in sorted(drawn) if edit.habit.lower() not in avoid]
            # One listener to a text, not "Madam, ..., sir"; and one word that draws the eye.
            others = [edit for edit in edits if is_address(edit.habit)][1:]
            others += [edit for edit in edits if self._is_quaint(edit.habit)][1:]
            edits = compatible((e for e in edits if e not in others), mentions, avoid, most)
            if edits and self.own.unpunctuated:
                edits = self._without_marks(text, edits, mentions)
            proposals.append(edits)
        return proposals

    def _is_quaint(self, habit: str) -> bool:
        return any(
            self.own.words[word] < FAMILIAR_USES and not self.plain.words[word]
            for word in english.lower_words(habit)
        )

    def _without_marks(
        self, text: str, edits: list[Edit], mentions: Sequence[Mention]
    ) -> list[Edit]:
        """The same edits, and the text runs on with no stops, commas or opening capitals."""
        bare = [
            Edit(start, end, _run_on(before), habit, _run_on(after))
            for start, end, before, habit, after in edits
        ]
        further = [Edit(0, 1, letter, "") for letter in self._lowered(text, 0, mentions)]
        for stop in _SENTENCE_BREAK.finditer(text):
            letter = self._lowered(text, stop.end(), mentions)
            further.append(Edit(stop.start(), stop.end() + len(letter), f" and {letter}", ""))
            further.append(Edit(*stop.span(), " and ", ""))  # where a habit begins the sentence
        further += [Edit(*mark.span(), "", "") for mark in re.finditer(r" ?,(?= )| ?\.$", text)]
        for edit in further:
            taken = [(other.start, other.end) for other in bare]
            taken += [(mention.start, mention.end) for mention in mentions]
            if not any(
                (edit.start < end and start < edit.end) or start == end == edit.start
                for start, end in taken
            ):
                bare.append(edit)
        return bare

    def _spelled(self, habit: str, opens_sentence: bool = False) -> str:
        if not self.cased:
            return habit
        habit = re.sub(r"\b[io]\b(?!'\W|'$)", lambda letter: letter[0].upper(), habit)
        return (
            re.sub(r"\w", lambda letter: letter[0].upper(), habit, count=1)
            if opens_sentence and not self.own.unpunctuated
            else habit
        )

    def _lowered(self, text: str, start: int, mentions: Sequence[Mention]) -> str:
        """The letter that opened a sentence and no longer does; nothing if it keeps its capital."""
        word = _WORD.match(text, start)
        if word is None or word[0] == "I":
            return ""
        # "Dogs" may only ever open sentences, but the field "dogs allowed" shows it is no name.
        in_fields = (each for m in mentions for each in m.cell.field.lower().split())
        if word[0].lower() not in self.plain.common and word[0].lower() not in in_fields:
            return ""
        return "" if _quotes_at(text, start, mentions) else text[start].lower()

    def _openings(
        self, text: str, cut: int, start: int, mentions: Sequence[Mention], rng: random.Random
    ) -> Iterator[Edit]:
        """Before the sentence at `start`; text[cut:start] is the stop before it."""
        choices = {(habit, f"{self.comma} "): count for habit, count in self.own.openers.items()}
        # With no comma, a subject must follow, and "but" needs something to oppose.
        if _SUBJECT.match(text, start) or _quotes_at(text, start, mentions):
            choices |= {
                (habit, " "): count
                for habit, count in self.own.leads.items()
                if habit.split()[0] not in ("but", "yet") and (start or habit != "therefore")
            }
        if choices:
            habit, after = pick(choices, rng)
            habit, letter = self._spelled(habit, True), self._lowered(text, start, mentions)
            yield Edit(cut, start + len(letter), text[cut:start], habit, after + letter)

    def _later_openings(
        self, text: str, mentions: Sequence[Mention], rng: random.Random
    ) -> Iterator[Edit]:
        for stop in _SENTENCE_BREAK.finditer(text):
            yield from self._openings(text, stop.start(), stop.end(), mentions, rng)
            if self.own.joiners and _SUBJECT.match(text, stop.end()):
                mark, _, word = pick(self.own.joiners, rng).partition(" ")
                letter = self._lowered(text, stop.end(), mentions)
                before = f"{self.space}{mark} " if mark else " "
                yield Edit(stop.start(), stop.end() + len(letter), before, word, f" {letter}")

    def _closings(self, text: str, end: re.Match[str], rng: random.Random) -> Iterator[Edit]:
        mark = pick(self.own.end_marks, rng) if self.own.end_marks and rng.random() < 0.5 else "."
        if self.own.closers:
            place = rng.choice([end, end, *_SENTENCE_BREAK.finditer(text)])
            after = self.space + mark if place is end else place[0]
            closer = self._spelled(pick(self.own.closers, rng))
            yield Edit(place.start(), place.end(), f"{self.comma} ", closer, after)
        elif mark != ".":
            yield Edit(end.start(), end.end(), self.space, mark)

    def _asides(self, text: str, rng: random.Random) -> Iterator[Edit]:
        copulas = [(found.end(), found.end()) for found in _COPULA.finditer(text)]
        places = copulas + [found.span() for found in _PAUSE.finditer(text)]
        if places and self.own.asides:
            aside = self._spelled(pick(self.own.asides, rng))
            yield Edit(*rng.choice(places), f"{self.comma} ", aside, self.comma)
        if copulas and self.own.adverbs:
            yield Edit(*rng.choice(copulas), " ", pick(self.own.adverbs, rng))

    def _degrees(self, text: str, rng: random.Random) -> Iterator[Edit]:
        if not self.own.degrees:
            return
        for found in re.finditer(r"\b(is|are|an?) (very |quite )?(?=([a-z]+))", text):
            if found[3] in self.plain.gradable:
                degree = pick(self.own.degrees, rng)
                article = english.article_for(degree) or ("an" if degree[0] == "u" else "a")
                before = article if found[1] in english.ARTICLES else found[1]
                yield Edit(found.start(), found.end(), f"{before} ", degree, " ")

    def _own_forms(self, text: str) -> Iterator[Edit]:
        for found in self._form.finditer(text):
            before = text[: found.start()].rstrip().rpartition(" ")[2]
            if " " in found[0] and before in english.PREPOSITIONS:  # "most of it is"
                continue
            form = self._spelled(self.forms[found[0].lower()], found[0][0].isupper())
            yield Edit(found.start(), found.end(), "", form)


def _run_on(text: str) -> str:
    return _MARK.sub("", re.sub(r" ?\. ", " and ", text))


def _quotes_at(text: str, start: int, mentions: Sequence[Mention]) -> bool:
    return any(m.start == start and text.startswith(m.cell.value, start) for m in mentions)
