import json
from pathlib import Path

import pytest

from fairseq_s2p.errors import InputError
from fairseq_s2p.tables.readers import read_pairs, read_personas, row_pair
from fairseq_s2p.tables.records import Pair, PersonaSample

SAMPLE = Path(__file__).parents[3] / "scripts" / "sample"
MUG = Pair((("name", "Alba"), ("price", "1.50")), "A mug.")
CUP = Pair((("类型", "杯子"), ("颜色", "白色")), "白色的杯子。很好用。")
CUP_LINE = "类型#杯子*颜色#白色"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '{"table": [["name", "Alba"], ["price", 1.50]], "text": "A mug."}'),
        ("a.jsonl", '\n{"table": {"name": "Alba", "price": 1.50}, "Text": "A mug.", "id": 3}\n\n'),
        ("a.txt", '{"name": "Alba", "price": 1.50, "text": "A mug."}'),
        ("a.json", '[\n {"name": "Alba", "price": 1.50, "text": "A mug."}\n]'),
        ("a.json", '{\n "name": "Alba",\n "price": 1.50,\n "text": "A mug."\n}'),
        ("a.csv", 'mr,ref\n"name[Alba], price[1.50]",A mug.'),
        ("a.csv", 'id,MR,text\n7,"name[Alba],price[1.50], ",A mug.'),
    ],
)
def test_forms_of_one_pair(write, name, text):
    assert list(read_pairs(write(name, text))) == [MUG]


@pytest.mark.parametrize(
    "row",
    [
        {"content": CUP_LINE, "summary": CUP.text},
        {"source": CUP_LINE, "target": CUP.text},
        {"instruction": CUP_LINE, "output": CUP.text},
        {"instruction": "写广告", "input": CUP_LINE, "output": CUP.text},
        {"prompt": f"请写一段广告\n{CUP_LINE}", "response": CUP.text},
        {"article": "[[类型, 杯子], [颜色, 白色]]", "summarization": "白色的杯子。 很好用。"},
        {"feature": CUP.table, "desc": "白色 的 杯子 。 很 好用 。", "segment": {"a": {}}},
        {
            "conversations": [
                {"role": "user", "content": CUP_LINE},
                {"role": "assistant", "content": CUP.text},
            ]
        },
    ],
)
def test_advertisegen_layouts(write, row):
    assert list(read_pairs(write("a.json", json.dumps(row)))) == [CUP]


def test_only_spaces_beside_chinese_are_removed():
    pair = row_pair([("feature", [["price", "£5"]]), ("desc", "It costs £5 now.")], "here")
    assert pair.text == "It costs £5 now."


@pytest.mark.parametrize(
    "row",
    [
        {"name": "Alba", "content": "500 ml"},
        {"name": "Alba", "content": "Item #3 of a set"},
        {"name": "Alba", "source": "page#3"},
        {"name": "Alba", "table": "5"},
        {"name": "Alba", "feature": "lid", "desc": "round"},
    ],
)
def test_ordinary_fields_may_have_a_layouts_names(write, row):
    [pair] = read_pairs(write("a.jsonl", json.dumps(row)))
    assert pair.table == tuple(row.items())


def test_one_file_may_mix_the_native_forms(write):
    path = write("a.jsonl", '{"table": {"a": "1"}}\n\ufeff[["a", "1"]]\n{"a": "1"}')
    assert [pair.table for pair in read_pairs(path)] == [(("a", "1"),)] * 3


def test_a_repeated_json_key_keeps_every_value(write):
    [pair] = read_pairs(write("a.jsonl", '{"colour": "red", "colour": "blue"}'))
    assert pair.table == (("colour", "red"), ("colour", "blue"))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", "", ": the file holds no tables"),
        ("a.jsonl", '{"a": 1}\n\n{"a": 1,}', ", line 3: not valid JSON"),
        ("a.jsonl", '{"a": 1}\n3', ", line 2: a row must be"),
        ("a.jsonl", '{"a": ' + "[" * 100_000, ", line 1: the JSON is nested too deeply"),
        ("a.jsonl", '{"table": "mug", "text": "A mug."}', ", line 1: 'table' must be"),
        ("a.json", '[{"a": 1}, {}]', ", item 2: the table has no cells"),
        ("a.json", '[\n{"a": 1},\n{"a"}\n]', ": not valid JSON at line 3"),
        ("a.csv", "mr,ref\nAlba,A mug.", ", line 2: 'mr' must be field[value]"),
        ("a.csv", "id,mr\n1,Alba\n2,name[Brin]\n3,name[Cory]", ", line 2: 'mr' must be"),
        ("a.csv", "mr,ref\nname[Alba],A mug.\n,A jug.", ", line 3: the row has no 'mr'"),
        ("a.csv", 'mr,ref\n"name[Alba, kind[mug]",A mug.', ", line 2: expected field[value]"),
        ("a.csv", "mr\n" + "a" * 100_000 + "[", ", line 2: expected field[value]"),
        ("a.csv", "id,content\n" + "1,类型#碗\n" * 30 + "2,碗", ", line 32: 'content' must be"),
        ("a.json", '{"content": "类型#碗*白色"}', ", line 1: expected field#value"),
        ("a.json", '{"article": "[[类型, 碗]"}', ", line 1: expected ]]"),
        ("a.csv", "name,text,Text\nAlba,A,B", ", line 2: the row has more than one 'text'"),
        ("a.xls", "", ": .xls files cannot be read"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_row_is_located(write, name, text, message):
    path = write(name, text)
    with pytest.raises(InputError) as error:
        list(read_pairs(path))
    assert str(error.value).startswith(f"{path}{message}")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '{"persona": "fan", "text": "好听", "sex": "female", "age": 18}'),
        ("a.csv", "Label,Gender,Age,Review,likes\nfan,F,18,好听,3"),
        ("a.tsv", "性别\t年龄\t类别\t评论\n女\t18岁\tfan\t好听"),
    ],
)
def test_persona_columns(write, name, text):
    assert read_personas(write(name, text)) == [PersonaSample("fan", "好听", "female", 18)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no persona samples"),
        ('{"text": "Aye."}', "line 1: the row has no 'persona'"),
        ('{"persona": "sailor"}', "line 1: the row has no 'text'"),
        ('{"persona": "sailor", "text": "Aye.", "sex": "2"}', "line 1: sex must be"),
    ],
)
def test_bad_personas(write, text, message):
    with pytest.raises(InputError, match=message):
        read_personas(write("a.jsonl", text))


def test_sample_texts_quote_their_cells_and_new_tables_have_new_names():
    pairs = list(read_pairs(SAMPLE / "pairs.jsonl"))
    for pair in pairs:
        assert all(value in pair.text for _, value in pair.table if value not in ("yes", "no"))
    for new in read_pairs(SAMPLE / "tables.jsonl"):
        assert not any(dict(new.table)["name"] in pair.text for pair in pairs)
    personas = {sample.persona for sample in read_personas(SAMPLE / "personas.jsonl")}
    assert personas == {"sailor", "gamer", "professor"}


def test_real_advertisegen_layouts_agree_with_the_published_files(corpora):
    folder = corpora / "adgen"
    published = {pair.table for path in folder.glob("*.json") for pair in read_pairs(path)}
    paths = list((folder / "formats").iterdir())
    assert paths
    for path in paths:
        pairs = list(read_pairs(path))
        assert all(pair.table[0].field == "类型" and pair.text for pair in pairs), path
        assert pairs[0].table in published or "test" in path.name or "phvm" in path.name, path
