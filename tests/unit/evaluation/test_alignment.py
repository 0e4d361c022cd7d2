"""Reading the three kinds of output, and pairing them with the references."""

import json
import random

import pytest

from fairseq_s2p.errors import InputError
from fairseq_s2p.evaluation.alignment import read_systems
from fairseq_s2p.evaluation.references import References
from fairseq_s2p.tables.records import Pair, as_table

KESTREL = [["name", "Kestrel"], ["food", "Thai"]]
OTTER = [["name", "Otter"], ["food", "Greek"]]
HERON = [["name", "Heron"]]
ROWS = [(KESTREL, "K one."), (KESTREL[::-1], "K two."), (OTTER, "O one.")]
PERSONA_LINE = "2030-01-01 | INFO | fairseq_s2p.tasks.persona_table2text | persona: {}\n"


def jsonl(*rows):
    return "".join(
        json.dumps(dict(zip(("id", "table", "persona", "text"), row, strict=True))) + "\n"
        for row in rows
    )


def log(row, table, *texts):
    hypotheses = "".join(
        f"H-{row}\t-1\t▁pie ces\nD-{row}\t-1\t{text}\nP-{row}\t-1\n" for text in texts
    )
    return f"S-{row}\t{json.dumps(table)}\nT-{row}\ttarget\n{hypotheses}"


@pytest.fixture
def read(tmp_path):
    def read(content, name="out.txt", persona=None):
        path = tmp_path / name
        path.write_text(content, encoding="utf-8")
        rows = [
            (Pair(as_table(table), text, f"test, line {n}"), None)
            for n, (table, text) in enumerate(ROWS, 1)
        ]
        return read_systems(path, References(rows, "test"), persona)["out"]

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("out.txt", "k\nk again\no\n"),
        ("out.txt", "k\no"),
        ("out.txt", "k\no\n\n  \n"),
        ("out.csv", "id,NAME,Ｆood,text\n0.0,Kestrel,Thai,k\n1.0,Otter,Greek,o\n"),
        ("out.txt", "\ufeffk\r\no\r\n"),
        (
            "out.jsonl",
            jsonl((0, KESTREL, None, "k"), (1, KESTREL, None, "k2"), (2, OTTER, None, "o")),
        ),
        ("out.jsonl", jsonl((0, OTTER, "plain", "o"), (1, KESTREL[::-1], None, "k"))),
        (
            "out.jsonl",
            jsonl(
                (0, KESTREL, None, "k"), (0, KESTREL, None, "second best"), (1, OTTER, None, "o")
            ),
        ),
        ("out.txt", jsonl((0, KESTREL, None, "k"), (1, OTTER, None, "o"))),
        ("out.jsonl", '{"id": 1, "text": "o"}\n{"id": 0, "text": "k"}\n'),
        ("out.csv", "name,food,text\nKestrel,Thai,k\nOtter,Greek,o\n"),
        (
            "out.log",
            "INFO | start\n" + log(1, OTTER[:1], "o") + log(0, KESTREL[::-1], "k", "second best"),
        ),
        ("out.log", log(2, OTTER, "o") + log(1, KESTREL, "k again") + log(0, KESTREL, "k")),
        ("out.log", "S-1\tname Otter\nH-1\t-1\to\nS-0\tname Kestrel\nH-0\t-1\tk\n"),
    ],
)
def test_each_distinct_table_counts_once_against_all_its_references(read, name, content):
    found = [(item.persona, item.text, item.references) for item in read(content, name)]
    assert found == [(None, "k", ("K one.", "K two.")), (None, "o", ("O one.",))]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("\no\n", ["", "o"]),
        ("k\n\n", ["k", ""]),
        (log(0, KESTREL, "") + log(1, OTTER, "o"), ["", "o"]),
    ],
)
def test_an_empty_text_keeps_its_place(read, content, expected):
    assert [item.text for item in read(content)] == expected


def test_the_order_of_a_logs_rows_does_not_matter(read):
    blocks = [log(row, table, f"text {row}") for row, (table, _) in enumerate(ROWS)]
    for seed in range(6):
        shuffled = "".join(random.Random(seed).sample(blocks, 3))
        assert [item.text for item in read(shuffled)] == ["text 0", "text 2"]


def test_personas_come_from_the_log_or_the_option(read):
    run = log(0, KESTREL, "k") + log(1, OTTER, "o")
    assert [item.persona for item in read(run + PERSONA_LINE.format("old salt"))] == [
        "old salt"
    ] * 2
    both = read(PERSONA_LINE.format("a") + run + "INFO:fairseq_s2p.tasks.x:persona: b\n" + run)
    assert [item.persona for item in both] == ["a", "b", "a", "b"]
    assert [item.persona for item in read("k\no\n", persona="c")] == ["c", "c"]
    with pytest.raises(InputError, match="the text is in 'a', not in 'c'"):
        read(PERSONA_LINE.format("a") + run, persona="c")


def test_personas_may_share_the_rows_out(read):
    found = read(jsonl((0, KESTREL, "a", "k"), (1, OTTER, "b", "o")))
    assert [item.persona for item in found] == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "out.txt: the file holds no texts"),
        ("k\n", "texts for 1 rows, but test has 3 rows of 2 distinct tables"),
        ("a\nb\nc\nd\n", "texts for 4 rows"),
        ("k\no\n\n", "line 3: .* empty last lines"),
        (
            jsonl((0, KESTREL, None, "k"), (1, HERON, None, "h")),
            r"line 2: test has no table name\[Heron",
        ),
        (jsonl((0, KESTREL, None, "k"), (1, OTTER[:1], None, "o")), "line 2: test has no table"),
        (
            jsonl((0, KESTREL, None, "k"), (1, KESTREL, None, "k")),
            "no text for the table at test, line 3",
        ),
        (
            jsonl((0, KESTREL, "a", "k"), (0, KESTREL, "b", "k"), (1, OTTER, "a", "o")),
            "persona 'b': texts for 1 rows",
        ),
        (jsonl((-1, KESTREL, None, "k")), "line 1: id must be"),
        ('{"id": 1, "text": "k"}\n{"id": 2, "text": "o"}\n', "line 2: row 2 is past the end"),
        (json.dumps({"table": KESTREL}), "line 1: the row has no 'text'"),
        ('{"text": "k"}\n{"text": ', "line 2: not valid JSON"),
        (log(0, OTTER, "o") + log(1, KESTREL, "k"), "row 0 was written from a table with"),
        (log(0, KESTREL, "k") + log(0, KESTREL, "k"), "line 6: row 0 comes twice"),
        (log(0, KESTREL, "k") + log(2, OTTER, "o"), "row 2 is past the end"),
        (log(0, KESTREL, "k") + log(1, KESTREL, "k"), "row 1 was written from a table with"),
    ],
)
def test_outputs_that_differ_in_number_or_in_tables_are_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_text_is_scored_against_the_references_of_its_own_persona(tmp_path):
    gold = [
        (None, table, voice, f"{table[0][1]} as {voice}")
        for table in (KESTREL, OTTER)
        for voice in "ab"
    ]
    (tmp_path / "gold.jsonl").write_text(jsonl(*gold))
    outputs = [(row, gold[row][1], voice, "text") for row in range(4) for voice in ("a", "b", None)]
    (tmp_path / "out.jsonl").write_text(jsonl(*outputs))
    found = read_systems(tmp_path / "out.jsonl", References.read(tmp_path / "gold.jsonl"))["out"]
    assert len(found) == 6
    assert [(item.persona, item.references) for item in found[:3]] == [
        (None, ("Kestrel as a", "Kestrel as b")),
        ("a", ("Kestrel as a",)),
        ("b", ("Kestrel as b",)),
    ]


def test_files_of_one_name_stay_apart(tmp_path):
    paths = [tmp_path / folder / "out.txt" for folder in "ab"]
    for path in paths:
        path.parent.mkdir()
        path.write_text("h\n")
    references = References([(Pair(as_table(HERON), "H."), None)])
    assert list(read_systems(paths, references)) == list(map(str, paths))
    assert len(read_systems([paths[0]] * 2, references)) == 2
