"""The human study, with raters played by rules."""

import csv
import json
from dataclasses import astuple

import numpy as np
import openpyxl
import pytest

from fairseq_s2p.errors import InputError
from fairseq_s2p.evaluation.ratings import fleiss_kappa, score_sheets
from fairseq_s2p.evaluation.study import export_sheet
from fairseq_s2p.tables.records import Pair, PersonaSample, as_table
from fairseq_s2p.tables.writers import Output, write_records

TABLES = [as_table({"name": f"Inn {number}"}) for number in range(120)]


@pytest.fixture
def export(tmp_path):
    """Ours says "ahoy" in two personas; the rivals have the plain voice only."""
    write_records(tmp_path / "test.jsonl", (Pair(table, "An inn.") for table in TABLES))

    def export(name="sheet.csv", rivals=("baseline",), text="ahoy", **options):
        ours = (
            Output(n, table, voice, text, [], [])
            for n, table in enumerate(TABLES)
            for voice in ("甲", "b")
        )
        write_records(tmp_path / "proposed.jsonl", ours)
        files = [tmp_path / "proposed.jsonl", *(tmp_path / f"{rival}.txt" for rival in rivals)]
        for place, path in enumerate(files[1:]):
            path.write_text(f"dull {place}\n" * len(TABLES))
        _, key = export_sheet(files, tmp_path / "test.jsonl", tmp_path / name, **options)
        return tmp_path / name, key

    return export


def rows_of(sheet):
    if sheet.suffix == ".xlsx":
        return [list(row) for row in openpyxl.load_workbook(sheet).active.values]
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def saved(path, rows):
    if path.suffix == ".xlsx":
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(path)
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    return path


def filled(sheet, name, choose):
    header, *rows = rows_of(sheet)
    answered = [[*row[:-1], choose(row[-3], row[-2])] for row in reversed(rows)]
    return saved(sheet.with_name(name), [header, *answered])


def likes_ahoy(a, b):
    return "a" if a == "ahoy" else " B "


def test_kappa_of_the_textbook_table():
    # Fourteen raters, ten subjects, five categories: mean agreement 0.378, by chance 0.213.
    counts = [
        [0, 0, 0, 0, 14], [0, 2, 6, 4, 2], [0, 0, 3, 5, 6], [0, 3, 9, 2, 0], [2, 2, 8, 1, 1],
        [7, 7, 0, 0, 0], [3, 2, 6, 3, 0], [2, 5, 3, 2, 2], [6, 5, 2, 1, 0], [0, 2, 2, 3, 7],
    ]  # fmt: skip
    assert fleiss_kappa(np.array(counts)) == pytest.approx(0.210, abs=5e-4)


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
def test_the_sheet_is_blind_shuffled_and_balanced(export, name):
    header, *rows = rows_of(export(name)[0])
    assert header == ["case", "table", "persona", "text A", "text B", "better (A, B or tie)"]
    assert len({(row[1], row[2]) for row in rows}) == len(rows) == 200
    assert sum(row[3] == "ahoy" for row in rows) == 100
    assert 30 < sum(row[3] == "ahoy" for row in rows[::2]) < 70
    assert not any(word in str(rows) for word in ("proposed", "baseline"))


def test_the_seed_decides_the_sheet(export):
    first, again, other = (
        rows_of(export(f"{n}.csv", seed=seed)[0]) for n, seed in enumerate([1, 1, 2])
    )
    assert first == again != other


def test_rows_show_how_the_persona_talks(export, tmp_path):
    write_records(
        tmp_path / "said.jsonl", [PersonaSample("甲", "你好呀"), PersonaSample("b", "yo")]
    )
    _, *rows = rows_of(export(samples=tmp_path / "said.jsonl")[0])
    assert {(row[2], row[3]) for row in rows} == {("甲", "你好呀"), ("b", "yo")}


def test_answers_are_unblinded_for_each_rival(export):
    sheet, key = export("sheet.xlsx", rivals=("weak", "strong"), cases=20)

    def prefers_strong(a, b):
        return "A" if a == "dull 1" else "B" if b == "dull 1" else "Tie"

    sheets = [
        filled(sheet, "1.xlsx", likes_ahoy),
        filled(sheet, "2.csv", prefers_strong),
        filled(sheet, "3.csv", prefers_strong),
    ]
    weak, strong = score_sheets(key, sheets)
    assert astuple(weak)[:4] == ("proposed", "weak", 20, 3)
    assert (weak.win, weak.loss, weak.tie) == pytest.approx((100 / 3, 0, 200 / 3))
    assert (strong.win, strong.loss, strong.tie) == pytest.approx((100 / 3, 200 / 3, 0))
    assert weak.kappa == pytest.approx((1 / 3 - 5 / 9) / (1 - 5 / 9))
    assert weak.p_value == pytest.approx(2 * 0.5**20)


def test_a_rater_who_always_picks_one_side_favours_nobody(export):
    sheet, key = export()
    [found] = score_sheets(key, [filled(sheet, "1.csv", lambda a, b: "A")])
    assert (found.win, found.loss, found.p_value, found.kappa) == (50, 50, 1, None)
    assert "two raters" in found.why_no_kappa


def test_kappa_is_withheld_when_every_rating_is_the_same(export):
    sheet, key = export(cases=5)
    [found] = score_sheets(key, [filled(sheet, name, likes_ahoy) for name in ("1.csv", "2.csv")])
    assert (found.win, found.kappa) == (100, None)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2", "@SUM(A1)", "<script>alert(1)</script>"])
def test_no_cell_becomes_a_formula(export, text):
    workbook = openpyxl.load_workbook(export("a.xlsx", text=f"{text}\x07", cases=2)[0])
    cells = [cell for row in workbook.active for cell in row if cell.value == text]
    assert [cell.data_type for cell in cells] == ["s", "s"]
    _, *rows = rows_of(export("b.csv", text=text, cases=2)[0])
    assert all((text if text[0] == "<" else f"'{text}") in row for row in rows)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda rows: rows[:-1], "1 of 3 cases are missing"),
        (lambda rows: [*rows, rows[1]], "line 5: case-.* comes twice"),
        (lambda rows: [*rows[:-1], [*rows[-1][:-1], ""]], "line 4: .* but it is empty"),
        (lambda rows: [*rows[:-1], [*rows[-1][:-1], "A?"]], r"line 4: .* not 'A\?'"),
        (lambda rows: [[*row, row[-1]] for row in rows], "two columns of answers"),
        (lambda rows: [row[1:] for row in rows], "nothing under 'case'"),
    ],
)
def test_a_damaged_sheet_is_refused(export, damage, message):
    sheet, key = export(cases=3)
    answers = filled(sheet, "1.csv", likes_ahoy)
    with pytest.raises(InputError, match=message):
        score_sheets(key, [saved(answers, damage(rows_of(answers)))])


def test_a_wrong_key_or_a_repeated_sheet_is_refused(export):
    (sheet, key), (_, other_key) = export(cases=3), export("other.csv", cases=3, seed=2)
    answers = filled(sheet, "1.csv", likes_ahoy)
    with pytest.raises(InputError, match="another sheet's key"):
        score_sheets(other_key, [answers])
    with pytest.raises(InputError, match="once"):
        score_sheets(key, [answers, answers])
    for content in ("[]", "{", json.dumps({"format": 1, "cases": {}, "rivals": [], "system": ""})):
        key.write_text(content)
        with pytest.raises(InputError, match="not a key"):
            score_sheets(key, [answers])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "sheet.txt"}, "must end in .xlsx or .csv"),
        ({"rivals": ()}, "two systems"),
        ({"cases": 0}, "1 or more"),
    ],
)
def test_a_bad_export_is_refused(export, options, message):
    with pytest.raises(InputError, match=message):
        export(**options)


def test_a_sheet_is_replaced_only_on_request(export):
    export(cases=2)
    with pytest.raises(InputError, match="--overwrite"):
        export(cases=3)
    assert len(rows_of(export(cases=3, overwrite=True)[0])) == 1 + 3
