"""A or an before a value that training never saw, where its spelling leaves no doubt."""

import re

from fairseq_s2p.data.codec import TableCodec
from fairseq_s2p.tables.records import Table

# Left open: "a uniform" and "an umbrella", "an hour", "a one-off", "an LED", "an 8".
_TAKES_AN = re.compile(r"(?!eu|ew|on[ce])[aeio]", re.IGNORECASE)
_TAKES_A = re.compile(r"(?i:[bcdfgjklmnpqrstvwyz])[a-z]{2}")


def wrong_articles(table: Table, codec: TableCodec) -> list[tuple[list[int], list[int]]]:
    """Each article's tokens, with the first tokens of the values that cannot follow it."""
    wrong = []
    for article, clashes in [
        ("a", _TAKES_AN),
        ("A", _TAKES_AN),
        ("an", _TAKES_A),
        ("An", _TAKES_A),
    ]:
        firsts = {codec.value_ids(cell)[0] for cell in table if clashes.match(cell.value)}
        # A bare space, as before a rare letter, begins other words too.
        firsts -= {*codec.subwords.encode("")}
        if codec.subwords.prefix and firsts:
            wrong.append((codec.subwords.encode(article), sorted(firsts)))
    return wrong
