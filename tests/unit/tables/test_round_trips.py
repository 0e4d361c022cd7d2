import csv
import io
import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fairseq_s2p.errors import InputError
from fairseq_s2p.tables.readers import read_pairs, read_personas
from fairseq_s2p.tables.records import Cell, Pair, PersonaSample, as_text
from fairseq_s2p.tables.writers import Output, json_line, write_records

# Each example writes its file afresh, so sharing a folder is safe.
seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
any_text = st.text(min_size=1, max_size=12).map(lambda text: as_text(text, "it")).filter(bool)
sheet_text = st.text("ab 1,;|\"'#[£é杯😊", min_size=1, max_size=8).map(str.strip).filter(bool)
tables = st.lists(st.builds(Cell, any_text, any_text), min_size=1, max_size=4).map(tuple)
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
line_ends = st.sampled_from(["\n", "\r\n", "\r"])


@seeded
@given(st.lists(st.builds(Pair, tables, any_text), min_size=1, max_size=3), encodings, line_ends)
def test_native_pairs(write, tmp_path, pairs, encoding, line_end):
    assert write_records(tmp_path / "a.jsonl", pairs) == len(pairs)
    text = (tmp_path / "a.jsonl").read_text("utf-8").replace("\n", line_end)
    assert list(read_pairs(write("b.jsonl", text, encoding))) == pairs


@seeded
@given(any_text, any_text, st.sampled_from([None, "female"]), st.none() | st.integers(0, 129))
def test_personas(tmp_path, persona, text, sex, age):
    samples = [PersonaSample(persona, text, sex, age)]
    write_records(tmp_path / "a.jsonl", samples)
    assert read_personas(tmp_path / "a.jsonl") == samples


@settings(seeded, max_examples=300)
@given(
    st.lists(st.tuples(sheet_text, sheet_text, sheet_text), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encodings,
    line_ends,
)
def test_sheets(write, rows, delimiter, quoting, encoding, line_end):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=line_end)
    writer.writerows([("name", "kind", "text"), *rows])
    pairs = [Pair((("name", name), ("kind", kind)), words) for name, kind, words in rows]
    assert list(read_pairs(write("a.csv", text.getvalue(), encoding))) == pairs


PIECES = [*'{}[]",:;#*\t\n\r\x00 a1', "mr", "content", '"table"', "sep=", "null", "_1"]


@settings(seeded, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=20), st.sampled_from(["csv", "jsonl", "box"]))
def test_any_file_gives_tables_or_an_input_error(write, pieces, suffix):
    with suppress(InputError):
        assert all(pair.table for pair in read_pairs(write(f"a.{suffix}", "".join(pieces))))


def test_an_output_has_the_documented_keys():
    cell = Cell("name", "杯")
    assert json.loads(json_line(Output(0, (cell,), None, "A cup.", [cell], []))) == {
        "id": 0,
        "table": [["name", "杯"]],
        "persona": None,
        "text": "A cup.",
        "missing": [["name", "杯"]],
        "invented": [],
    }


def test_a_directory_is_not_written_over(tmp_path):
    with pytest.raises(InputError, match="is a directory"):
        write_records(tmp_path, [])
