import pytest

from fairseq_s2p.evaluation.alignment import Segment
from fairseq_s2p.evaluation.references import References
from fairseq_s2p.evaluation.system import System
from fairseq_s2p.evaluation.yardstick import Yardstick
from fairseq_s2p.tables.records import Pair, as_table


@pytest.fixture(scope="session")
def system_of():
    """Builds a system from texts, each with its references and a table of its own."""

    def build(texts, references=None, personas=None, language="en", tables=None):
        references = references or [["A plain text."]] * len(texts)
        tables = [as_table(table) for table in tables or [{"n": n} for n in range(len(texts))]]
        columns = zip(tables, personas or [None] * len(texts), texts, references, strict=True)
        segments = [
            Segment(number, table, persona, text, tuple(said))
            for number, (table, persona, text, said) in enumerate(columns)
        ]
        rows = [(Pair(item.table, text), None) for item in segments for text in item.references]
        return System("test", segments, Yardstick(References(rows), language=language))

    return build


@pytest.fixture(scope="session")
def score():
    return lambda statistics: statistics.formula(statistics.rows.sum(axis=0))
