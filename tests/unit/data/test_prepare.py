import json
import shutil

import pytest

from fairseq_s2p.data import training_rows
from fairseq_s2p.data.codec import TABLE_BUDGET, TableCodec
from fairseq_s2p.data.manifest import MODEL_FILES, Manifest, split_path
from fairseq_s2p.data.prepare import prepare
from fairseq_s2p.data.splits import load_part
from fairseq_s2p.errors import InputError
from fairseq_s2p.tables.readers import read_personas
from fairseq_s2p.tables.records import Cell, as_table
from tests.support import BIN, SAMPLE, run, write_json_lines

PERSONAS = [
    {"persona": name, "text": f"{opener}, the bus was late {day} times."}
    for name, opener in [("ann", "Well"), ("bo", "Alas")]
    for day in range(6)
]


def decoded(directory, split):
    codec = TableCodec.load(directory, Manifest.load(directory))
    tables, texts = (load_part(directory, split, part) for part in ("table", "text"))
    return [
        (codec.decode(tables[row].tolist())[0], codec.subwords.decode(texts[row].tolist()))
        for row in range(len(tables))
    ]


def prepared(tmp_path, pairs, personas=PERSONAS, **options):
    train = write_json_lines(tmp_path / "pairs.jsonl", pairs)
    write_json_lines(tmp_path / "personas.jsonl", personas)
    prepare(train, tmp_path / "personas.jsonl", tmp_path / "data", **options)
    return tmp_path / "data"


def mugs(count):
    return [{"name": f"Mug{n}", "text": f"The Mug{n} is for sale."} for n in range(count)]


def test_the_files_are_byte_for_byte_those_of_fairseq_preprocess(sample_data, tmp_path):
    pieces = TableCodec.load(sample_data, Manifest.load(sample_data)).subwords.pieces
    for part in ("table", "text"):
        lines = (
            " ".join(pieces[i] for i in row[:-1]) for row in load_part(sample_data, "train", part)
        )
        (tmp_path / f"train.{part}").write_text("\n".join(lines) + "\n", encoding="utf-8")
    run(
        *[BIN / "fairseq-preprocess", "-s", "table", "-t", "text", "--joined-dictionary"],
        *["--srcdict", sample_data / "dict.table.txt", "--trainpref", tmp_path / "train"],
        *["--destdir", tmp_path / "out"],
    )
    written = [path for path in (tmp_path / "out").iterdir() if path.suffix != ".log"]
    assert len(written) == 6
    for path in written:
        assert path.read_bytes() == (sample_data / path.name).read_bytes()


def test_odd_values_come_back_whole_from_the_bin_files(tmp_path):
    values = ["McD's", "007", "£1,000.50", "（全角）", "a\u3000b", "▁x", "<cell>", "🙂"]
    test = write_json_lines(tmp_path / "test.jsonl", [{"name": value} for value in values])
    data = prepared(tmp_path, mugs(30), test=test)
    assert [table for table, _ in decoded(data, "test")] == [(Cell("name", v),) for v in values]
    assert load_part(data, "test", "text").sizes.max() == 1  # so fairseq-generate scores nothing


def test_whole_tables_are_held_out(sample_data):
    train, valid = (
        {table for table, _ in decoded(sample_data, name)} for name in ("train", "valid")
    )
    assert len(valid) > 10
    assert not train & valid


def test_placeholders_are_not_trained_on(tmp_path):
    pairs = [{"颜色": f"色{n}", "text": f"BRAND的 杯子是色{n}的，很<UNK>。"} for n in range(30)]
    data = prepared(tmp_path, pairs)
    assert Manifest.load(data).language == "zh"
    assert {text for _, text in decoded(data, "train")} <= {f"杯子是色{n}的。" for n in range(30)}


def test_a_cell_that_its_text_omits_leaves_the_training_table(tmp_path):
    pairs = [{"name": f"Mug{n}", "colour": "red", "text": f"Mug{n} is red."} for n in range(30)]
    pairs[0]["text"] = "Mug0 is for sale."
    data = prepared(tmp_path, pairs, valid=tmp_path / "pairs.jsonl")
    assert decoded(data, "train")[0][0] == (Cell("name", "Mug0"),)
    assert len(decoded(data, "valid")[0][0]) == 2


def test_a_long_table_loses_the_cells_that_texts_do_not_state(tmp_path):
    notes = {f"note {n}": "quite unremarkable in every way" for n in range(60)}
    data = prepared(tmp_path, [notes | mug for mug in mugs(30)])
    assert load_part(data, "train", "table").sizes.max() <= TABLE_BUDGET + 1
    assert all("name" in dict(table) for table, _ in decoded(data, "train"))


def test_column_order_and_spelling_do_not_change_the_source(sample_data):
    codec = TableCodec.load(sample_data, Manifest.load(sample_data))
    usual = as_table({"name": "Ro", "kind": "mug", "dishwasher safe": "no"})
    other = as_table({"Dishwasher_Safe": "no", "KIND": "mug", "name": "Ro"})
    assert codec.arrange(other) == codec.arrange(usual) == usual


def test_the_same_seed_gives_the_same_directory(sample_data, tmp_path):
    test = sample_data.parent / "test.jsonl"
    run(
        *[BIN / "s2p", "prepare", "--train", SAMPLE / "pairs.jsonl", "--test", test],
        *["--personas", SAMPLE / "personas.jsonl", "--out", tmp_path / "again"],
    )
    for path in sample_data.iterdir():
        assert (tmp_path / "again" / path.name).read_bytes() == path.read_bytes(), path.name


def test_several_workers_write_what_one_does(sample_data, tmp_path, monkeypatch):
    monkeypatch.setattr(training_rows, "PAIRS_A_WORKER", 300)
    monkeypatch.setattr(training_rows, "BATCH_PAIRS", 70)
    prepare(SAMPLE / "pairs.jsonl", SAMPLE / "personas.jsonl", tmp_path)
    for path in [*sample_data.glob("train.*"), *sample_data.glob("valid.*")]:
        assert (tmp_path / path.name).read_bytes() == path.read_bytes(), path.name


def test_held_out_persona_sentences_are_not_trained_on_and_none_reaches_a_model(sample_data):
    codec = TableCodec.load(sample_data, Manifest.load(sample_data))
    trained = {
        codec.subwords.decode(row.tolist()) for row in load_part(sample_data, "persona", "text")
    }
    held_out = {sample.text for sample in read_personas(sample_data / "held_out.jsonl")}
    assert (len(trained), len(held_out), trained & held_out) == (288, 72, set())
    kept = b"".join((sample_data / name).read_bytes() for name in MODEL_FILES)
    assert not [text for text in trained if text.encode() in kept]


def test_prepare_says_what_is_wrong_with_the_personas(tmp_path, caplog):
    caplog.set_level("INFO")
    prepared(tmp_path, mugs(30), [*PERSONAS, {"persona": "ann", "text": "ring 020 7946 0958"}])
    assert "left out 1 samples that hold contact details" in caplog.text
    assert "ann: 5 sentences show 1 habits" in caplog.text


@pytest.mark.parametrize(
    ("pairs", "personas", "message"),
    [
        ([{"name": "Mug"}], PERSONAS, "no row has a text"),
        (mugs(1), PERSONAS, "one table is too few"),
        ([*mugs(30), {"table": [["name"]], "text": "x"}], PERSONAS, r"pairs.jsonl, line 31"),
        (
            [*mugs(30), {"name": "Mug", "text": "Mug " * 1000}],
            PERSONAS,
            r"line 31: .* limit is 900",
        ),
        (mugs(30), [{"persona": "Plain", "text": "Hello."}], "plain has its own meaning"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing_behind(tmp_path, pairs, personas, message):
    with pytest.raises(InputError, match=message):
        prepared(tmp_path, pairs, personas)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["pairs.jsonl", "personas.jsonl"]


def test_only_a_prepared_directory_is_replaced_and_only_on_request(tmp_path):
    data = prepared(tmp_path, mugs(30))
    with pytest.raises(InputError, match="--overwrite"):
        prepared(tmp_path, mugs(40))
    prepared(tmp_path, mugs(50), overwrite=True)
    assert Manifest.load(data).splits["train"].rows == 48
    (data / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"notes\.txt was not made by s2p"):
        prepared(tmp_path, mugs(30), overwrite=True)
    assert split_path(data, "train", "text.bin").exists()


def test_a_newer_format_is_refused(sample_data, tmp_path):
    path = shutil.copytree(sample_data, tmp_path / "data") / "manifest.json"
    path.write_text(json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match=r"format version 2.*upgrade"):
        Manifest.load(path.parent)
