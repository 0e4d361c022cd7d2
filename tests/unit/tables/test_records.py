import pytest

from fairseq_s2p.errors import InputError
from fairseq_s2p.tables.records import (
    MAX_CELLS,
    MAX_CHARACTERS,
    as_age,
    as_sex,
    as_table,
    as_text,
    name_key,
)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (None, ""),
        (float("nan"), ""),
        (True, "yes"),
        (False, "no"),
        (0, "0"),
        (" a  mug ", "a  mug"),
        ("a \r\n\t mug", "a mug"),
        ("a\xa0mug", "a mug"),
        ("\x1b[32mmug\x1b[0m\x00", "mug"),
        ("\ufeffmu\u200bg", "mug"),
        ("👩\u200d🔬 ５，℃", "👩\u200d🔬 ５，℃"),
    ],
)
def test_as_text(value, text):
    assert as_text(value, "it") == text


def test_a_list_repeats_its_field_and_empty_cells_go():
    table = as_table({"colour": ["red", "", "blue"], "size": None, "safe": False})
    assert table == (("colour", "red"), ("colour", "blue"), ("safe", "no"))


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ("name", "must be an object or a list"),
        ([["name"]], r"must be a \[field, value\] pair"),
        ({"name": {"first": "Ada"}}, "must be text or a number"),
        ({"": "mug"}, "has no field name"),
        ({"name": " "}, "has no cells"),
        ({"name": "\ud83d"}, "surrogate"),
        ({"name": "a" * (MAX_CHARACTERS + 1)}, "the limit is 20,000"),
        ({"name": ["a"] * (MAX_CELLS + 1)}, "more than 1,000 cells"),
    ],
)
def test_bad_tables(cells, cause):
    with pytest.raises(InputError, match=cause):
        as_table(cells)


@pytest.mark.parametrize(
    ("value", "sex"), [("F", "female"), ("男", "male"), ("保密", None), ("N/A", None), (None, None)]
)
def test_as_sex(value, sex):
    assert as_sex(value) == sex


@pytest.mark.parametrize(
    ("value", "age"), [(0, 0), ("18.0", 18), ("18岁", 18), ("１８", 18), ("n/a", None), ("", None)]
)
def test_as_age(value, age):
    assert as_age(value) == age


@pytest.mark.parametrize("value", [-1, 130, 18.5, "about 18", True])
def test_bad_ages(value):
    with pytest.raises(InputError, match="age must be a whole number"):
        as_age(value)


def test_spellings_of_a_name_share_a_key():
    assert {name_key(name) for name in ("Eat type", "eatType", "eat_type")} == {"eattype"}
