"""The corpus scripts on local files."""

import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import openpyxl
import pytest

from fairseq_s2p.errors import InputError
from fairseq_s2p.tables.readers import read_pairs, read_personas
from fairseq_s2p.tables.records import PersonaSample
from preprocess import e2e, hamlet, taobao, weibo, wikibio

SCRIPTS = Path(__file__).parents[2] / "preprocess"
PLAY = """<PLAY>
<SPEECH><SPEAKER>QUEEN ADA</SPEAKER>
<LINE><STAGEDIR>Aside</STAGEDIR>  The road to Norway lies in snow, and yet</LINE>
<LINE>'Tis open still. What ho! a lantern, for</LINE>
<STAGEDIR>Knocking</STAGEDIR>
<LINE>I see that</LINE>
<LINE>Norway sleeps, and</LINE>
<LINE>Bruno too.</LINE>
<LINE>Come in.</LINE></SPEECH>
<SPEECH><SPEAKER>BRUNO</SPEAKER><SPEAKER>QUEEN ADA</SPEAKER><LINE>We will,--</LINE></SPEECH>
<SPEECH><SPEAKER>All</SPEAKER><LINE>Hurrah!</LINE></SPEECH>
<SPEECH><SPEAKER>First Cook</SPEAKER><LINE>Soup?</LINE></SPEECH>
</PLAY>"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def texts(out):
    return {path.stem: [pair.text for pair in read_pairs(path)] for path in out.iterdir()}


@pytest.mark.parametrize("script", ["taobao", "wikibio", "e2e", "hamlet", "weibo"])
def test_a_script_runs_as_a_file_from_any_folder(tmp_path, script):
    command = [sys.executable, SCRIPTS / f"{script}.py", "--out", "out", "--source", "absent"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.lower().startswith("error: absent: no such file")


def test_one_file_becomes_its_own_split(tmp_path):
    source = write(tmp_path / "dev.json", '{"content": "类型#碗", "summary": "好碗"}')
    taobao.main(tmp_path / "out", source)
    assert texts(tmp_path / "out") == {"test": ["好碗"]}


@pytest.mark.parametrize(
    ("last_file", "message"),
    [
        ("mr,ref\nname[Alba],New.\nAlba,New.", r"testset_w_refs\.csv, line 3"),
        ("mr\nname[Alba]", "have no texts"),
    ],
)
def test_a_bad_last_split_changes_no_file(tmp_path, last_file, message):
    write(tmp_path / "trainset.csv", "mr,ref\nname[Alba],New.")
    write(tmp_path / "devset.csv", "mr,ref\nname[Alba],New.")
    write(tmp_path / "testset_w_refs.csv", last_file)
    write(tmp_path / "out" / "train.jsonl", '{"name": "Alba", "text": "Old."}')
    with pytest.raises(InputError, match=message):
        e2e.main(tmp_path / "out", tmp_path)
    assert texts(tmp_path / "out") == {"train": ["Old."]}


@pytest.mark.parametrize("script", [taobao, e2e, wikibio, hamlet, weibo])
def test_an_empty_folder_is_refused(tmp_path, script):
    with pytest.raises(InputError, match=r"the folder (has no|lacks)"):
        script.main(tmp_path / "out", tmp_path)


def test_wikibio_layouts(tmp_path):
    source = tmp_path / "source"
    published = source / "wikipedia-biography-dataset"
    for split in wikibio.SPLITS:
        write(published / split / f"{split}.box", "name_1:ada\n")
        write(published / split / f"{split}.sent", "first .\nsecond .\n")
        write(published / split / f"{split}.nb", "2\n")
    archive = Path(shutil.make_archive(tmp_path / "zipped" / published.name, "zip", source))
    for number, place in enumerate([source, published, archive, archive.parent]):
        wikibio.main(tmp_path / str(number), place)
        assert texts(tmp_path / str(number)) == {split: ["first ."] for split in wikibio.SPLITS}

    for split in wikibio.SPLITS:
        write(source / f"{split}.box", "name_1:ada\n")
        write(source / f"{split}.summary", "flat .\n")
    wikibio.main(tmp_path / "out", source)
    assert texts(tmp_path / "out") == {split: ["flat ."] for split in wikibio.SPLITS}


@pytest.mark.parametrize(
    ("script", "text", "message"),
    [
        (wikibio, "words", "not a zip archive"),
        (hamlet, "words", "not the play in XML"),
        (hamlet, "<PLAY/>", "has no SPEECH"),
        (weibo, "label,words\nfan,好", "no row has a review"),
        (weibo, "类别: 影迷, 评论: 好\n好", "line 2: expected"),
        (weibo, "类别: 影迷, 年龄: 很大, 评论: 好", "line 1: age must be"),
    ],
)
def test_the_wrong_file_is_refused(tmp_path, script, text, message):
    with pytest.raises(InputError, match=message):
        script.main(tmp_path / "out", write(tmp_path / "source", text))
    assert not list((tmp_path / "out").glob("*"))


def test_hamlet_speeches_become_sentences(tmp_path):
    hamlet.main(tmp_path, write(tmp_path / "play.xml", PLAY))
    assert read_personas(tmp_path / "personas.jsonl") == [
        PersonaSample("ada", "The road to Norway lies in snow, and yet 'tis open still."),
        PersonaSample("ada", "What ho! a lantern, for I see that Norway sleeps, and Bruno too."),
        PersonaSample("ada", "Come in."),
        PersonaSample("bruno", "We will"),
        PersonaSample("ada", "We will"),
        PersonaSample("firstcook", "Soup?"),
    ]
    hamlet.main(tmp_path, tmp_path / "play.xml", speakers=1)
    assert {sample.persona for sample in read_personas(tmp_path / "personas.jsonl")} == {"ada"}


@pytest.mark.parametrize(
    ("review", "text"),
    [
        ("好看！//@小甲:同意//@小乙:对", "好看！"),
        ("回复@小甲:好看", "好看"),
        ("@小甲 @film-fan 快来看", "快来看"),
        ("好看http://t.cn/Ab1真的", "好看 真的"),
        ("好看 https://a.example/b//@小甲:同意", "好看"),
        ("写信到 fan@a.example 吧", "写信到 吧"),
        ("转发微博//@小甲:同意", ""),
        ("转发微博的人真多", "转发微博的人真多"),
        ("3/4 的人说：好看[心]", "3/4 的人说：好看[心]"),
    ],
)
def test_weibo_cleaning(review, text):
    assert weibo.clean(review) == text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "性别: 女, 年龄:18, 类别: 影迷, 评论: 好看, 类别: 喜剧"),
        ("a.txt", "\n类别：影迷，性别：女，年龄：18岁，评论：好看, 类别: 喜剧\n"),
        ("a.txt", "Sex: female, Age: 18, Type: 影迷, Review: 好看, 类别: 喜剧"),
        ("a.tsv", "类别\t性别\t年龄\t评论\n影迷\t女\t18\t好看, 类别: 喜剧"),
        ("a.jsonl", '{"persona": "影迷", "sex": "f", "age": 18, "text": "好看, 类别: 喜剧"}'),
    ],
)
def test_weibo_layouts(tmp_path, name, text):
    weibo.main(tmp_path, write(tmp_path / name, text))
    expected = PersonaSample("影迷", "好看, 类别: 喜剧", "female", 18)
    assert read_personas(tmp_path / "personas.jsonl") == [expected]


def test_weibo_drops_duplicates_and_empty_reviews(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["label", "sex", "age", "review"])
    for review in ["好看", "好看 @小甲", None, "@小甲 ！", "一般"]:
        workbook.active.append(["影迷", "男", 30, review])
    workbook.save(tmp_path / "a.xlsx")
    weibo.main(tmp_path, tmp_path / "a.xlsx")
    assert read_personas(tmp_path / "personas.jsonl") == [
        PersonaSample("影迷", text, "male", 30) for text in ("好看", "一般")
    ]


def test_weibo_has_no_download(tmp_path):
    with pytest.raises(InputError, match="--source"):
        weibo.main(tmp_path)


@pytest.mark.parametrize(
    ("script", "folder", "counts"),
    [
        (taobao, "adgen", {"train": 5001, "test": 1070}),
        (e2e, "e2e", {"train": 42061, "valid": 4672, "test": 4693}),
        (wikibio, "wikibio", {"train": 1790, "valid": 100, "test": 100}),
        (weibo, "zh_personas", {"personas": 4740}),
    ],
)
def test_real_corpora_keep_every_row(corpora, tmp_path, script, folder, counts):
    script.main(tmp_path, corpora / folder)
    assert {path.stem: path.read_bytes().count(b"\n") for path in tmp_path.iterdir()} == counts


def test_real_hamlet(corpora, tmp_path):
    hamlet.main(tmp_path, corpora / "hamlet")
    counts = Counter(sample.persona for sample in read_personas(tmp_path / "personas.jsonl"))
    assert list(dict(counts.most_common())) == [
        "hamlet",
        "claudius",
        "polonius",
        "horatio",
        "gertrude",
    ]
    assert 1300 < counts.total() < 1550
