"""What the search knows about one row: its facts, and how far a text has got with them."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator

from fairseq_s2p.data.codec import TableCodec
from fairseq_s2p.data.manifest import SplitSize
from fairseq_s2p.decoding.articles import wrong_articles
from fairseq_s2p.tables.records import Cell, Table
from fairseq_s2p.text.bans import Ban
from fairseq_s2p.text.facts import FactMatcher

# Once a text has tried to end, it has this many more tokens for each cell that it lacks.
GRACE_TOKENS = 24

InventionFinder = Callable[[Table, str], list[str]]


def invention_finder(matcher: FactMatcher, training: SplitSize) -> InventionFinder:
    """Where references keep to their tables, no text may speak of a field that its table lacks."""
    return matcher.invented if training.is_open_ended else matcher.unsupported


class RowFacts:
    def __init__(
        self, table: Table, codec: TableCodec, invented: InventionFinder, ban: Ban
    ) -> None:
        self.table = table
        self._invented, self._ban = invented, ban
        self._matcher, self._decode = codec.matcher, codec.subwords.decode
        self._values = {cell: codec.value_ids(cell) for cell in table}
        # For each token of a value, the tokens that come before it there.
        self._leads: dict[int, list[list[int]]] = defaultdict(list)
        for value in self._values.values():
            for place, token in enumerate(value):
                self._leads[token].append(value[:place])
        self.wrong_articles = wrong_articles(table, codec)
        self._banned = {cell for cell in table if ban.is_broken_by(table, cell.value)}
        self._deadline = math.inf

    def missing(self, written: list[int]) -> list[Cell]:
        """Not those whose value is banned: the text must do without them."""
        missing = self._matcher.missing(self.table, self._decode(written))
        return [cell for cell in missing if cell not in self._banned]

    def may_end(self, written: list[int]) -> bool:
        """Not while a due cell is unsaid; but a model that will not say it must stop somewhere."""
        if len(written) >= self._deadline:
            return True
        missing = self.missing(written)
        if missing and self._deadline == math.inf:
            self._deadline = len(written) + GRACE_TOKENS * (1 + len(missing))
        return not missing

    def goes_on_copying(self, written: list[int], token: int) -> bool:
        return any(lead and written[-len(lead) :] == lead for lead in self._leads.get(token, ()))

    def invents(self, written: list[int], token: int) -> bool:
        # Half of a value, such as the 2 of 20, would look like an invention.
        if self.goes_on_copying(written, token) or [] in self._leads.get(token, ()):
            return False
        after = self._invented(self.table, self._decode([*written, token]))
        return bool(after) and len(after) > len(self._invented(self.table, self._decode(written)))

    def is_banned(self, written: list[int], token: int) -> bool:
        ids = [*written, token]
        if not self._ban.is_broken_by(self.table, self._decode(ids)):
            return False
        # Half of a value, such as the "Best" of "Bestow", is judged by the whole.
        rests = (
            value[done:]
            for value in self._values.values()
            for done in range(1, len(value))
            if ids[-done:] == value[:done]
        )
        return all(self._ban.is_broken_by(self.table, self._decode(ids + rest)) for rest in rests)

    def next_tokens(self, written: list[int]) -> Iterator[tuple[int, int]]:
        """For each unsaid cell, the token that comes next in it, and how many are written."""
        for cell in self.missing(written):
            value = self._values[cell]
            done = max(n for n in range(len(value)) if written[len(written) - n :] == value[:n])
            yield value[done], done
