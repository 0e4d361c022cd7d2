"""Learning the other words that texts use for a value: "cheap", "adults only", 牛仔.

A form stands in for a value. So it is found mostly where the value's own words are missing, and a
table that goes with it nearly always holds that value, or one of a few that share the form.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from fairseq_s2p.tables.records import Cell
from fairseq_s2p.text.cues import Cues
from fairseq_s2p.text.lexicon import Form, Lexicon
from fairseq_s2p.text.negation import NEGATORS, denies_claim, denies_value
from fairseq_s2p.text.spellings import value_key, value_tokens
from fairseq_s2p.text.tokens import FUNCTION_WORDS, PUNCTUATION, Hit, PhraseIndex, is_number

MAX_FORM_TOKENS = 4
MIN_SUPPORT = 3
# Of the texts whose table has the value, the share that must state it by this form alone.
MIN_USE = 0.003
# The same where the form is another value of the field: a few such uses are writers' mistakes.
# It is likelier to be meant where the value is a number, which texts often put in words.
MIN_USE_OF_SYNONYM = 0.15
MIN_USE_OF_SYNONYM_FOR_NUMBER = 0.01
# Of the texts with the form, the share whose table must hold one of its values.
MIN_PRECISION = 0.7
MIN_PRECISION_OF_SHORTENING = 0.2
MIN_DISTINCTIVE_PRECISION = 0.85
# How much more often a form is used where the value is not quoted than where it is.
MIN_STAND_IN_RATIO = 2.0
# A value shares a form if it uses it at least this often, relative to the form's chief value.
MIN_RELATIVE_USE = 0.25
# Values that use it this much do not get it, but do not count against its precision either.
MIN_TOLERATED_USE = 0.15
# A phrase shared by values that fill more of a field than this only names the field.
MAX_SHARE_OF_FIELD = 0.65
# A longer phrase is tried before a shorter one inside it if it is this share of the latter's uses.
MIN_SHARE_OF_SHORTER = 0.3
_VAGUE_ALONE = frozenset(["more", "less", "over", "under", "above", "below", "yes", "free"])

Phrase = tuple[str, ...]
# A set of examples, one bit each, so that counting an intersection is one operation.
Bits = int


class Example(NamedTuple):
    tokens: list[str]
    # Each cell of the table, and whether the text states it with no learned form.
    stated: dict[Cell, bool]
    # The tokens that do so.
    taken: set[int]
    # For each token of another row's value, that value's start and end.
    foreign: dict[int, tuple[int, int]]


class _Usage(NamedTuple):
    key: str
    negated: bool
    # The field that the nearest cue points to, or "" for the phrase wherever it stands.
    cue: str = ""


class _Proposal(NamedTuple):
    evidence: float
    usage: _Usage
    cells: list[Cell]


def learn_forms(examples: Sequence[Example], lexicon: Lexicon) -> list[Form]:
    claims = _FormLearner(examples, lexicon, claims=True).learn()
    values = _FormLearner(examples, lexicon, claims=False).learn()
    claimed = {form.phrase for form in claims}
    forms = _with_opposites(claims, lexicon) + [f for f in values if f.phrase not in claimed]
    return sorted(forms, key=lambda form: (form.cell, -form.support, form))


class _FormLearner:
    """Learns for the yes/no cells, or for the others: negation reaches further for the first."""

    def __init__(self, examples: Sequence[Example], lexicon: Lexicon, claims: bool) -> None:
        self._examples = examples
        self._claims = claims
        self._cues = Cues(lexicon.fields)
        self._fields_with_value = defaultdict(set)
        for cell, _, _ in lexicon.values:
            self._fields_with_value[value_key(cell.value)].add(cell.field)

        holders, unstated, by_value = defaultdict(list), defaultdict(list), defaultdict(list)
        self._field_sizes: Counter[str] = Counter()
        for number, example in enumerate(examples):
            for cell, stated in example.stated.items():
                holders[cell].append(number)
                by_value[cell.value].append(number)
                self._field_sizes[cell.field] += 1
                if not stated and (lexicon.answer(cell) is not None) == claims:
                    unstated[cell].append(number)
        in_need = {cell: some for cell, some in unstated.items() if len(some) >= MIN_SUPPORT}
        self._unstated = {cell: _bits(numbers) for cell, numbers in in_need.items()}
        self._holders = {cell: _bits(holders[cell]) for cell in in_need}
        # Fields such as "coat collar" and "dress collar" hold the same values, in the same words.
        self._value_holders = {
            cell: self._holders[cell]
            if claims or cell.value.isdigit()
            else _bits(by_value[cell.value])
            for cell in in_need
        }
        self._phrases: dict[str, Phrase] = {}
        self._candidates: defaultdict[str, list[Cell]] = defaultdict(list)
        self._collect_phrases(in_need)
        self._users = self._find_users() if self._phrases else {}
        # For each field, the texts that hold one of the forms accepted so far.
        self._explained: defaultdict[str, Bits] = defaultdict(int)

    def learn(self) -> list[Form]:
        """Accept the strongest proposals first, and judge each on the texts still unexplained.

        That drops words which only keep a form's company, as "atmosphere" does "kid friendly".
        """
        proposals = [proposal for usage in self._users for proposal in self._propose(usage)]
        proposals.sort(key=self._rank)
        by_field = defaultdict(list)
        for proposal in proposals:
            by_field[proposal.cells[0].field].append(proposal)
        return [form for p in proposals for form in self._accept(p, by_field[p.cells[0].field])]

    def _rank(self, proposal: _Proposal) -> tuple[bool, float, int, _Usage]:
        evidence, usage, cells = proposal
        is_short = self._shortens(usage, cells)
        return not is_short, -round(evidence, 6), len(usage.key), usage

    def _collect_phrases(self, unstated: dict[Cell, list[int]]) -> None:
        needed = {number for numbers in unstated.values() for number in numbers}
        phrases = {number: _free_phrases(self._examples[number]) for number in needed}
        for cell, numbers in unstated.items():
            counts = Counter(phrase for number in numbers for phrase in phrases[number])
            least = _least_support(self._holders[cell].bit_count())
            for phrase in sorted(phrase for phrase, count in counts.items() if count >= least):
                key = "".join(phrase)
                # The most spaced spelling also finds the others.
                self._phrases[key] = max(self._phrases.get(key, ()), phrase, key=len)
                if cell not in self._candidates[key]:
                    self._candidates[key].append(cell)

    def _find_users(self) -> dict[_Usage, Bits]:
        index, users = PhraseIndex(self._phrases.values()), defaultdict(list)
        for number, (tokens, _, taken, foreign) in enumerate(self._examples):
            may_deny = self._claims or not NEGATORS.isdisjoint(tokens)
            for hit in index.find(tokens):
                span, places = (hit.start, hit.end), range(hit.start, hit.end)
                if not taken.isdisjoint(places):
                    continue
                # Another value may be a form whole, but a piece of it is a writer's mistake.
                if foreign and any(foreign.get(place, span) != span for place in places):
                    continue
                negated = may_deny and self._denied(tokens, hit, taken)
                users[_Usage(hit.key, negated)].append(number)
                if not self._claims and hit.end - hit.start == 1:
                    for cue in sorted(self._cues.nearest(tokens, hit, taken)):
                        users[_Usage(hit.key, negated, cue)].append(number)
        return {usage: _bits(some) for usage, some in users.items() if len(some) >= MIN_SUPPORT}

    def _denied(self, tokens: list[str], hit: Hit, taken: set[int]) -> bool:
        if not self._claims:
            return denies_value(tokens, hit.start)
        floor = max([place + 1 for place in taken if place < hit.start], default=0)
        return denies_claim(tokens, hit.start, hit.end, floor)

    def _propose(self, usage: _Usage) -> list[_Proposal]:
        """The usage as a form in the field that explains it best, and in others with that value."""
        users, by_field = self._users[usage], defaultdict(list)
        for cell in self._candidates[usage.key]:
            if self._may_mean(usage, cell) and self._stands_in(usage, cell, users):
                by_field[cell.field].append(cell)
        groups = [self._sharers(cells, users, MIN_TOLERATED_USE) for cells in by_field.values()]
        proposals = [_Proposal(self._evidence(usage, g, users), usage, g) for g in groups]
        if not proposals or not (best := max(proposals)).evidence:
            return []
        shared = set() if self._claims else {cell.value for cell in best.cells}
        kept = [best]
        for proposal in proposals:
            cells = [c for c in proposal.cells if c.value in shared or self._shortens(usage, [c])]
            if proposal is not best and proposal.evidence and cells:
                kept.append(proposal._replace(cells=cells))
        return kept

    def _accept(self, proposal: _Proposal, rivals: list[_Proposal]) -> list[Form]:
        _, usage, cells = proposal
        forms = []
        for longer in rivals:
            if self._is_usual_extension(longer, proposal):
                forms += self._accept(longer, rivals)
        users = self._unexplained_users(proposal)
        if not any(self._stands_in(usage, cell, users) for cell in cells):
            return forms
        if not self._evidence(usage, cells, users):
            return forms
        self._explained[cells[0].field] |= users
        phrase = " ".join(self._phrases[usage.key])
        distinctive = self._right(cells, users) >= MIN_DISTINCTIVE_PRECISION * users.bit_count()
        return forms + [
            Form(
                cell,
                phrase,
                usage.negated,
                bool(usage.cue),
                distinctive,
                self._support(cell, users),
            )
            for cell in self._sharers(cells, users, MIN_RELATIVE_USE)
        ]

    def _is_usual_extension(self, longer: _Proposal, shorter: _Proposal) -> bool:
        """As "kid friendly" is of "friendly", which alone may mean something else."""
        if shorter.usage.key == longer.usage.key or shorter.usage.key not in longer.usage.key:
            return False
        uses = self._unexplained_users(shorter).bit_count()
        return (
            longer.cells == shorter.cells
            and not shorter.usage.cue
            and not self._shortens(shorter.usage, shorter.cells)
            and self._unexplained_users(longer).bit_count() > MIN_SHARE_OF_SHORTER * uses > 0
        )

    def _unexplained_users(self, proposal: _Proposal) -> Bits:
        return self._users[proposal.usage] & ~self._explained[proposal.cells[0].field]

    def _may_mean(self, usage: _Usage, cell: Cell) -> bool:
        phrase = self._phrases[usage.key]
        if usage.negated and usage.key in value_key(cell.value):
            return False
        if usage.cue:
            return usage.cue == cell.field
        if not any(map(str.isalpha, phrase)):  # "20" does not say "less than £20"
            return not any(map(str.isalpha, cell.value))
        fields = self._fields_with_value.get(usage.key)
        return not fields or cell.field in fields or _is_shortening(phrase, cell.value)

    def _support(self, cell: Cell, users: Bits) -> int:
        return (users & self._unstated[cell]).bit_count()

    def _use(self, cell: Cell, users: Bits) -> float:
        return self._support(cell, users) / self._holders[cell].bit_count()

    def _stands_in(self, usage: _Usage, cell: Cell, users: Bits) -> bool:
        support, holders = self._support(cell, users), self._holders[cell].bit_count()
        if support < _least_support(holders):
            return False
        if self._shortens(usage, [cell]):
            return True
        if cell.field in self._fields_with_value.get(usage.key, ()):
            has_number = any(map(str.isdigit, cell.value + usage.key))
            least_use = MIN_USE_OF_SYNONYM_FOR_NUMBER if has_number else MIN_USE_OF_SYNONYM
            if support < least_use * holders:
                return False
        quoting = self._holders[cell] & ~self._unstated[cell]
        use_beside_quote = max((users & quoting).bit_count() - 1, 0) / max(quoting.bit_count(), 1)
        return support / self._unstated[cell].bit_count() >= MIN_STAND_IN_RATIO * use_beside_quote

    def _sharers(self, cells: list[Cell], users: Bits, relative_use: float) -> list[Cell]:
        chief = max(cells, key=lambda cell: self._support(cell, users))
        if self._claims:
            return [chief]
        least = relative_use * self._use(chief, users)
        return [cell for cell in cells if self._use(cell, users) >= least]

    def _shortens(self, usage: _Usage, cells: list[Cell]) -> bool:
        return all(_is_shortening(self._phrases[usage.key], cell.value) for cell in cells)

    def _right(self, cells: list[Cell], among: Bits) -> int:
        return (among & reduce(or_, (self._value_holders[cell] for cell in cells))).bit_count()

    def _evidence(self, usage: _Usage, cells: list[Cell], users: Bits) -> float:
        """The log-likelihood ratio against chance that the users hold these cells; 0 if weak."""
        sharers = self._sharers(cells, users, MIN_RELATIVE_USE)
        held = sum(self._holders[cell].bit_count() for cell in sharers)
        if len(sharers) > 1 and held > MAX_SHARE_OF_FIELD * self._field_sizes[cells[0].field]:
            return 0.0
        size, is_short = len(self._examples), self._shortens(usage, cells)
        uses, right = users.bit_count(), self._right(cells, users)
        chance = self._right(cells, (1 << size) - 1) / size
        least_precision = MIN_PRECISION_OF_SHORTENING if is_short else MIN_PRECISION
        if right < least_precision * uses or right <= chance * uses:
            return 0.0
        evidence = right * math.log(right / uses / chance)
        if wrong := uses - right:
            evidence += wrong * math.log(wrong / uses / (1 - chance))
        # A larger corpus offers more phrases the chance to fit by luck.
        return evidence if is_short or evidence >= 1.5 * math.log(size) else 0.0


def _bits(numbers: Sequence[int]) -> Bits:
    flags = bytearray(max(numbers) // 8 + 1)
    for number in numbers:
        flags[number >> 3] |= 1 << (number & 7)
    return int.from_bytes(flags, "little")


def _least_support(holders: int) -> float:
    return max(MIN_SUPPORT, MIN_USE * holders)


def _free_phrases(example: Example) -> set[Phrase]:
    """Phrases outside the values already found, with a content word at each end."""
    tokens, phrases = example.tokens, set()
    for start, first in enumerate(tokens):
        if first in FUNCTION_WORDS or first in NEGATORS:
            continue
        for end in range(start, min(start + MAX_FORM_TOKENS, len(tokens))):
            last = tokens[end]
            if end in example.taken or last in PUNCTUATION or last in NEGATORS:
                break
            is_vague = end == start and (len(last) == 1 or last in _VAGUE_ALONE)
            if last not in FUNCTION_WORDS and not is_vague:
                phrases.add(tuple(tokens[start : end + 1]))
    return phrases


def _is_shortening(phrase: Phrase, value: str) -> bool:
    """Most of the value's own tokens, as 直筒 is of 直筒裤."""
    tokens = value_tokens(value)
    return (
        2 * len(phrase) > len(tokens)
        and " ".join(phrase) in " ".join(tokens)
        and not any(map(is_number, tokens))
    )


def _with_opposites(claims: list[Form], lexicon: Lexicon) -> list[Form]:
    """What says yes says no when it is denied, though training may never have denied it."""
    answers = {(cell.field, lexicon.answer(cell)): cell for cell, _, _ in reversed(lexicon.values)}
    usages = {(form.phrase, form.negated) for form in claims}
    return claims + [
        form._replace(cell=opposite, negated=True, support=0)
        for form in claims
        if (form.phrase, True) not in usages
        and (opposite := answers.get((form.cell.field, not lexicon.answer(form.cell))))
    ]
