"""Whether texts repeat themselves or each other: loop, catchphrase and distinct-n."""

from collections import Counter, defaultdict

import numpy as np

from fairseq_s2p.evaluation.statistics import Statistics, shares
from fairseq_s2p.evaluation.system import LOOP_LENGTH, System
from fairseq_s2p.evaluation.tokens import Ngram, ngrams, unit_name


def loop(system: System) -> Statistics:
    language = system.yardstick.language
    return Statistics(
        shares(system.loops), f"repeats:{LOOP_LENGTH[language]} {unit_name(language)}"
    )


def catchphrase(system: System) -> Statistics:
    plain = system.yardstick.plain_bigrams
    bigrams = [set(ngrams(text, 2)) - plain for text in system.words]
    counts: dict[str | None, Counter[Ngram]] = defaultdict(Counter)
    for persona, found in zip(system.personas, bigrams, strict=True):
        counts[persona].update(found)
    favourites = {
        persona: min(uses, key=lambda bigram: (-uses[bigram], bigram), default=None)
        for persona, uses in counts.items()
    }
    sizes = Counter(system.personas)
    if len(sizes) > 1:
        del sizes[None]  # beside personas, the plain voice would only dilute the mean
    rows = [
        # Weighted so that the overall score is the mean of the personas' scores.
        ((favourites[persona] in found) / sizes[persona], 1 / sizes[persona])
        if persona in sizes
        else (0, 0)
        for persona, found in zip(system.personas, bigrams, strict=True)
    ]
    named = "; ".join(" ".join(favourites[persona] or "-") for persona in sizes)
    return Statistics(
        np.array(rows),
        f"each persona's commonest word bigram that {system.yardstick.source} lack|found:{named}",
        if_undefined="beside personas, the plain voice is left out",
    )


def distinct(system: System, order: int) -> Statistics:
    seen: dict[str | None, set[Ngram]] = defaultdict(set)
    rows = []
    for persona, text in zip(system.personas, system.units, strict=True):
        found, before = ngrams(text, order), len(seen[persona])
        seen[persona].update(found)
        rows.append((len(seen[persona]) - before, len(found)))
    return Statistics(
        np.array(rows),
        f"order:{order}|units:{unit_name(system.yardstick.language)}|within:each persona",
        lambda sums: float(100 * sums[0] / max(sums[1], 1)),
        resamplable=False,
    )
