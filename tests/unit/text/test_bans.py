import openpyxl
import pytest

from fairseq_s2p.errors import InputError
from fairseq_s2p.tables.records import as_table
from fairseq_s2p.text.bans import Ban, read_bans

ROW = as_table({"name": "Dick's", "fabric": "95% cotton", "price": "£100", "wool": "30"})


@pytest.mark.parametrize(
    ("text", "broken"),
    [
        ("The BEST mug.", True),
        ("The ｂｅｓｔ mug.", True),
        ("这款best杯子", True),
        ("Bestow it; asbestos.", False),
        ("A  world\tfirst.", True),
        ("是最好的杯子", True),
        ("What shit.", True),
        ("宝妈的选择，送给你妈妈", False),
        ("Dick's has 95 % cotton and 30% wool.", False),
        ("It is 100% cotton.", True),
        ("百分百纯棉", True),
    ],
)
def test_what_is_banned(text, broken):
    assert Ban(["best", "world first", "最好", ""]).is_broken_by(ROW, text) is broken


def test_lists_are_read_as_people_save_them(tmp_path):
    (tmp_path / "words.csv").write_bytes('# claims\r"best",top\r\r最好、第一\r'.encode("utf-16"))
    assert read_bans(tmp_path / "words.csv") == ["best", "top", "最好", "第一"]
    assert "顶级" in read_bans("zh-superlatives")
    (tmp_path / "empty.txt").write_text("# nothing\n")
    with pytest.raises(InputError, match="lists no words"):
        read_bans(tmp_path / "empty.txt")


@pytest.mark.parametrize(
    "saved", ['["best", "5.0"]', "- best\n- 5.0", "1. best\n2、5.0", "“best”\0\n5.0", None]
)
def test_bullets_quotes_and_workbooks_hide_no_word(tmp_path, saved):
    path = tmp_path / ("words.txt" if saved else "words.xlsx")
    if saved:
        path.write_text(saved, encoding="utf-8")
    else:
        book = openpyxl.Workbook()
        book.active.append(["best", None, "5.0"])
        book.save(path)
    assert read_bans(path) == ["best", "5.0"]
