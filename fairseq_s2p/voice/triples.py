"""Makes voiced triples (table, persona, text) from the pairs and the unpaired persona samples.

The published losses never show the model one of this domain's tables in a persona's voice, and
so it learns none. These triples do, and nobody has to supply them.
"""

import functools
import logging
import random
import statistics
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, groupby, islice

from fairseq_s2p.progress import track
from fairseq_s2p.tables.records import Pair, PersonaSample, Table
from fairseq_s2p.text.facts import FactMatcher, Mention
from fairseq_s2p.voice.chinese import chinese_rewriters
from fairseq_s2p.voice.edits import Rewriter, Span, apply_edits
from fairseq_s2p.voice.english_rewriter import english_rewriters
from fairseq_s2p.voice.profanity import is_profane
from fairseq_s2p.voice.readings import Reading
from fairseq_s2p.voice.recognizer import MAX_SENTENCES, Recognizer
from fairseq_s2p.voice.recovered_habits import HabitFinder
from fairseq_s2p.voice.recovery import Recovery
from fairseq_s2p.voice.repertoire import Plan, Repertoire
from fairseq_s2p.voice.topics import topic_words

logger = logging.getLogger(__name__)

MAX_TRIPLES = 20_000
TRIPLES_PER_PAIR = 2
CANDIDATES = 10
BLOCK = 50
PLANS = 400
# A persona's own sentences are its triples if this share of them describes a table.
MIN_RECOVERED_SHARE, MIN_RECOVERED = 0.3, 20
PROBED_SENTENCES = 100
# Beyond this margin a text is recognized well enough, and more habits only crowd it.
LEAST_MARGIN, ENOUGH_MARGIN = 1.0, 4.0
# A habit in more than this share of a persona's texts would be a catchphrase.
MAX_SHARE = 0.28

FEW_SENTENCES, FEW_HABITS, ALIKE = 40, 4, 0.58


@dataclass(frozen=True)
class VoicedTriple:
    table: Table
    persona: str
    text: str
    habits: list[Span]


@dataclass(frozen=True)
class _Source:
    pair: Pair
    mentions: list[Mention]
    features: list[str]


def make_triples(
    pairs: Sequence[Pair],
    samples: Mapping[str, Sequence[PersonaSample]],
    matcher: FactMatcher,
    rng: random.Random,
) -> tuple[list[VoicedTriple], dict[str, Repertoire]]:
    """`pairs` are in random order, and state their tables' due cells."""
    texts = {
        persona: [sample.text for sample in own[: 5 * MAX_SENTENCES]]
        for persona, own in samples.items()
    }
    count = max(min(MAX_TRIPLES // len(texts), TRIPLES_PER_PAIR * len(pairs)), 1)
    recognizer, recovery = Recognizer(texts, matcher.language), Recovery(pairs, matcher)
    plain_texts = [pair.text for pair in pairs]
    rewriters: Mapping[str, Rewriter]
    if matcher.language == "zh":
        rewriters = chinese_rewriters(texts)
    else:
        rewriters = english_rewriters(texts, plain_texts)
    sources: dict[int, _Source] = {}

    def source(index: int) -> _Source:
        if index not in sources:
            pair = pairs[index]
            mentions = matcher.mentions(pair.table, pair.text)
            sources[index] = _Source(pair, mentions, recognizer.features(pair.text))
        return sources[index]

    triples, repertoires = [], {}
    for number, persona in enumerate(track(list(texts), "Learning voices")):
        if readings := _descriptions(texts[persona], recovery):
            find_habits = HabitFinder(readings, plain_texts)
            own = list(_recovered(persona, readings, recovery, find_habits, count, rng))
        else:
            indices = range(number * count, (number + 1) * count)
            chosen = [source(index % len(pairs)) for index in indices]
            own = list(_rewritten(persona, chosen, rewriters[persona], recognizer, rng))
        own = [triple for triple in own if not matcher.missing(triple.table, triple.text)]
        triples += own
        kept_out = topic_words(texts[persona], (triple.text for triple in own), matcher.language)
        repertoires[persona] = Repertoire(_plans(own, rng), kept_out)
    _advise(texts, repertoires, recognizer)
    return triples, repertoires


def _descriptions(texts: Sequence[str], recovery: Recovery) -> list[Reading]:
    probe = texts[:PROBED_SENTENCES]
    # A customer who mentions a colour and a size is not describing the product.
    full = [each for each in recovery.read(probe) if 2 * len(each.fields) >= recovery.usual_fields]
    if len(full) < max(MIN_RECOVERED, MIN_RECOVERED_SHARE * len(probe)):
        return []
    return recovery.read([text for text in texts if not is_profane(text)])


def _recovered(
    persona: str,
    readings: list[Reading],
    recovery: Recovery,
    find_habits: HabitFinder,
    count: int,
    rng: random.Random,
) -> Iterator[VoicedTriple]:
    for number, reading in enumerate(islice(cycle(readings), count)):
        if number >= len(readings):
            reading = recovery.with_other_values(reading, rng)
        yield VoicedTriple(reading.table, persona, reading.text, find_habits(reading))


def _rewritten(
    persona: str,
    sources: Sequence[_Source],
    rewriter: Rewriter,
    recognizer: Recognizer,
    rng: random.Random,
) -> Iterator[VoicedTriple]:
    """Of several rewritings of each text, the most recognizable that overuses no habit."""
    edit_features = functools.cache(recognizer.features)
    uses: Counter[str] = Counter()
    written = 0
    for start in range(0, len(sources), BLOCK):
        overused = {habit for habit, count in uses.items() if count > MAX_SHARE * written}
        proposed = [
            (source, edits)
            for source in sources[start : start + BLOCK]
            for edits in rewriter.propose(
                source.pair.text, source.mentions, overused, CANDIDATES, rng
            )
            if edits
        ]
        if not proposed:
            continue
        margins = recognizer.margins(
            (
                [*source.features, *(f for edit in edits for f in edit_features("".join(edit[2:])))]
                for source, edits in proposed
            ),
            persona,
        )
        by_source = groupby(zip(proposed, margins, strict=True), lambda rival: id(rival[0][0]))
        best = [max(own, key=lambda rival: min(rival[1], ENOUGH_MARGIN)) for _, own in by_source]
        # Some texts sound like another persona whatever is put in. At most half are dropped.
        least = min(LEAST_MARGIN, statistics.median(margin for _, margin in best))
        for source, edits in (rewriting for rewriting, margin in best if margin >= least):
            uses.update({edit.habit.lower() for edit in edits if edit.habit})
            written += 1
            yield VoicedTriple(source.pair.table, persona, *apply_edits(source.pair.text, edits))


def _plans(triples: list[VoicedTriple], rng: random.Random) -> list[Plan]:
    return [
        Plan(list(dict(triple.table)), [triple.text[start:end] for start, end in triple.habits])
        for triple in rng.sample(triples, min(PLANS, len(triples)))
    ]


def _advise(
    texts: Mapping[str, Sequence[str]],
    repertoires: Mapping[str, Repertoire],
    recognizer: Recognizer,
) -> None:
    for persona, own in texts.items():
        habits = len(repertoires[persona].habits)
        if len(own) < FEW_SENTENCES or habits < FEW_HABITS:
            logger.warning(
                f"{persona}: {len(own)} sentences show {habits} habits, so this voice will "
                "be faint; add sentences that show its way of speaking (100 or more is best)"
            )
    alike = [pair for pair, accuracy in recognizer.pair_accuracies().items() if accuracy < ALIKE]
    if alike:
        names = "; ".join(" and ".join(pair) for pair in alike[:5])
        logger.warning(
            f"apart from their topics, these personas can hardly be told apart: {names}. "
            "Their texts will sound alike; merge them, or add sentences that show how they differ"
        )
