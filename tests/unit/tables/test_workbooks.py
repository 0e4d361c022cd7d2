import datetime

import openpyxl
import pytest

from fairseq_s2p.errors import InputError
from fairseq_s2p.tables.readers import read_pairs
from fairseq_s2p.tables.workbooks import shown_number


def saved(folder, *sheets):
    workbook = openpyxl.Workbook()
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    workbook.save(folder / "a.xlsx")
    return folder / "a.xlsx"


def test_typed_cells_under_a_title_after_a_cover_sheet(tmp_path):
    rows = [
        ["Spring list"],
        [],
        ["name", "since", "safe", "litres"],
        ["Alba", datetime.date(2024, 3, 15), False, 0.1 + 0.2],
        ["Brin", None, True],
    ]
    first, second = read_pairs(saved(tmp_path, [["Our mugs"], ["2024"]], rows))
    assert dict(first.table) == {
        "name": "Alba",
        "since": "2024-03-15",
        "safe": "no",
        "litres": "0.3",
    }
    assert dict(second.table) == {"name": "Brin", "safe": "yes"}
    assert second.where.endswith("a.xlsx, row 5")


def test_a_cell_is_read_as_it_is_shown(tmp_path):
    path = saved(tmp_path, [["discount"], [0.15]])
    workbook = openpyxl.load_workbook(path)
    workbook.worksheets[1]["A2"].number_format = "0%"
    workbook.save(path)
    assert [pair.table for pair in read_pairs(path)] == [(("discount", "15%"),)]


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (34.5, "General", "34.5"),
        (9.0, "General", "9"),
        (0.00001, "General", "0.00001"),
        (9781234567897, "@", "9781234567897"),
        (0.125, "0.0%", "12.5%"),
        (15, '0"%"', "15%"),
        (2.5, "0", "3"),
        (34.5, '"£"#,##0.00', "£34.50"),
        (-1234.5, "[$£-809]#,##0.00;[Red]-[$£-809]#,##0.00", "-£1,234.50"),
        (9, "#,##0.00\\ [$€-407]", "9.00 €"),
        (9, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "$9.00"),
        (2, '0.0" kg"', "2.0 kg"),
        (42, "00000", "00042"),
        (1234.5, "0.00E+00", "1234.5"),
        (0.5, "# ?/?", "0.5"),
        (12000, '#,##0,"k"', "12000"),
    ],
)
def test_shown_number(value, number_format, shown):
    assert shown_number(value, number_format) == shown


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "holds no tables"),
        ([["name", "price"], ["Alba", "#DIV/0!"]], "row 2: cell B2 holds the error #DIV/0!"),
        ([["name", "price"], ["Alba", 3, "stray"]], r"row 2: 3 value\(s\) under 2"),
    ],
)
def test_bad_sheets(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        list(read_pairs(saved(tmp_path, rows)))


def test_text_named_xlsx_is_refused(write):
    with pytest.raises(InputError, match="not an xlsx workbook"):
        list(read_pairs(write("a.xlsx", "name\nAlba")))
