import os
import threading

import pytest

from fairseq_s2p.errors import InputError
from fairseq_s2p.tables import files
from fairseq_s2p.tables.files import read_lines, staged
from fairseq_s2p.tables.readers import read_pairs

WESTERN = "name,text\nCrème jug,The Crème jug costs £9 at the café.\n"
CHINESE = "名称,颜色\n茶壶,白色\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("£9", "utf-8"),
        ("name\nToë Dülé-Riçrôdî\n", "utf-8"),
        ("name,kind\nÆrø,½ pint\n", "utf-8"),
        ("女", "utf-8"),
        ("", "utf-8"),
        (WESTERN, "utf-8-sig"),
        (WESTERN, "utf-16"),
        (WESTERN, "cp1252"),
        (CHINESE, "utf-8"),
        (CHINESE, "utf-16"),
        (CHINESE, "gbk"),
    ],
)
def test_short_files_are_decoded(write, text, encoding):
    assert "".join(read_lines(write("a.txt", text, encoding))) == text


@pytest.mark.parametrize(("encoding", "warnings"), [("gbk", 1), ("utf-8", 0), ("utf-16", 0)])
def test_only_a_guessed_encoding_is_reported(write, monkeypatch, encoding, warnings):
    logged = []
    monkeypatch.setattr(files.log, "warning", lambda *arguments: logged.append(arguments))
    list(read_lines(write("a.txt", CHINESE, encoding)))
    assert len(logged) == warnings


@pytest.mark.parametrize("line_end", ["\n", " "])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "gb18030"])
def test_the_sample_never_cuts_a_character(write, monkeypatch, encoding, line_end):
    text = f"上面的茶壶很好看😊，我们都喜欢{line_end}" * 40
    path = write("a.txt", ("\ufeff" if "16" in encoding else "") + text, encoding)
    for size in range(200, 250):
        monkeypatch.setattr(files, "SAMPLE_BYTES", size)
        assert "".join(read_lines(path)) == text


def test_utf16_larger_than_the_sample(write):
    text = CHINESE * 100_000
    assert "".join(read_lines(write("a.txt", "\ufeff" + text, "utf-16-be"))) == text


def test_a_late_change_of_encoding_names_its_line(write, monkeypatch):
    monkeypatch.setattr(files, "SAMPLE_BYTES", 100)
    with pytest.raises(InputError, match=r"a\.txt, line 101: the file mixes encodings"):
        list(read_lines(write("a.txt", "a mug\n" * 100 + "café\n", "cp1252")))


def test_binary_is_refused(tmp_path):
    (tmp_path / "a.csv").write_bytes(bytes(range(256)))
    with pytest.raises(InputError, match="not a text file"):
        list(read_lines(tmp_path / "a.csv"))


def test_a_pipe_is_read_whole(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_text, args=("name\nAlba\nBrin\n",), daemon=True).start()
    assert [pair.table[0].value for pair in read_pairs(pipe)] == ["Alba", "Brin"]


def test_a_failed_draft_leaves_the_old_file_alone(write, tmp_path):
    path = write("a.txt", "old")
    with pytest.raises(RuntimeError), staged(path) as draft:
        draft.write_text("half")
        raise RuntimeError
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_staged_directory_replaces_the_old_one(tmp_path):
    for name in ("old", "new"):
        with staged(tmp_path / "model") as draft:
            draft.mkdir()
            (draft / name).touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["model", "new"]
