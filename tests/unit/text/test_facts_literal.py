"""What holds with nothing learned."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_s2p.tables.records import Cell, as_table
from fairseq_s2p.text.facts import FactMatcher, Mention

MATCHER = FactMatcher.learn([], "en")


@pytest.mark.parametrize(
    ("value", "text", "stated"),
    [
        ("Kestrel", "Try KESTREL's menu.", True),
        ("Kestrel", "Ｋｅｓｔｒｅｌ", True),
        ("Café Azul", "cafe azul", True),
        ("pub", "a public house", False),
        ("tea room", "a tea-room", True),
        ("tea room", "a tearoom", True),
        ("lakeside", "on the lake side", True),
        ("tea room", "tea, room and board", False),
        ("St. Ives", "in St Ives", True),
        ("Salt & Oak", "salt and oak", True),
        ("S", "it's large", False),
        ("C++", "written in C", False),
        ("4.5", "rated 4.5.", True),
        ("4.5", "rated 4.50", True),
        ("4.5", "rated ４．５", True),
        ("4.5", "rated 4", False),
        ("4.5", "rated 45", False),
        ("4.5", "rated 14.5", False),
        ("4", "rated 4.5", False),
        ("5", "rated 4.5", False),
        ("25", "2 5", False),
        ("100", "1", False),
        ("1299", "only 1,299", True),
        ("-5", "down to 5 degrees", False),
        ("-5", "down to -5 degrees", True),
        ("500ml", "holds 500 ml", True),
        ("15%", "15 percent off", True),
        ("$12", "12 dollars", True),
        ("$12", "£12", False),
        ("¥99", "只要99元", True),
        ("£10-15", "from £10 to £15", True),
        ("4 out of 5", "four out of five", True),
        ("16 august 1985", "born august 16 , 1985", True),
        ("06 august 1985", "born 6 august 1985", True),
        ("16 august 1985", "born august 6 , 1985", False),
        ("2021-03-05", "2021年3月5日上市", True),
        ("cheap", "It isn't very cheap.", False),
        ("cheap", "It is not only cheap but good.", True),
        ("average", "above average", False),
        ("old town", "not in the old town", False),
        ("Kestrel", "It is not far from Kestrel.", True),
        ("Kestrel", "I am not sure Kestrel is open.", True),
        ("Kestrel", "Why not Kestrel?", True),
        ("Not Just Pies", "Not Just Pies is open.", True),
        ("V领", "经典v领设计", True),
        ("宽松", "版型不太宽松", False),
        ("宽松", "不仅宽松，还非常好看", True),
        ("宽松", "非常宽松", True),
        ("高腰", "位置很高，腰部收紧", False),
    ],
)
def test_value(value, text, stated):
    assert (not MATCHER.missing((Cell("x", value),), text)) == stated


@pytest.mark.parametrize(
    ("field", "text", "answer"),
    [
        ("dogFriendly", "It is dog-friendly.", "yes"),
        ("dogFriendly", "It isn't rather dog friendly.", "no"),
        ("dogFriendly", "It isn’t, you know, dog friendly.", "no"),
        ("dogFriendly", "It isn't like, dog friendly.", "no"),
        ("dogFriendly", "A non dog-friendly inn.", "no"),
        ("dogFriendly", "It is not only dog friendly.", "yes"),
        ("dogFriendly", "It isn't big but dog friendly.", "yes"),
        ("dogFriendly", "I don't know. Dog friendly!", "yes"),
        ("dogFriendly", "Dog friendly, not big.", "yes"),
        ("dogFriendly", "Dog friendly: no", "no"),
        ("has_wifi", "It comes without WiFi.", "no"),
        ("has_wifi", "Wi-Fi is not available.", "no"),
        ("has_wifi", "Yes, no.", None),
        ("是否防水", "这款背包非常防水", "yes"),
        ("是否防水", "不仅防水", "yes"),
        ("是否防水", "不具备防水功能", "no"),
    ],
)
@pytest.mark.parametrize("values", [("yes", "no"), ("TRUE", "FALSE"), ("是", "否")])
def test_yes_no(field, text, answer, values):
    for meaning, value in zip(("yes", "no"), values, strict=True):
        table = (Cell(field, value),)
        assert (not MATCHER.missing(table, text)) == (answer == meaning)
        assert bool(MATCHER.invented(table, text)) == (answer not in (meaning, None))


def test_one_negator_covers_a_list():
    table = as_table({"foldable": "no", "waterproof": "no", "washable": "yes"})
    assert MATCHER.missing(table, "Not foldable or waterproof, but washable.") == []


def test_value_inside_a_longer_one_is_not_stated():
    table = as_table({"food": "Thai", "near": "Royal Thai Garden"})
    assert MATCHER.missing(table, "It is by Royal Thai Garden.") == [Cell("food", "Thai")]
    assert MATCHER.missing(table, "Thai food by Royal Thai Garden.") == []


def test_field_name_decides_whose_value_it_is():
    table = as_table({"size": "5", "rating": "5"})
    assert MATCHER.missing(table, "It has a rating of 5.") == [Cell("size", "5")]


def test_mentions_are_spans_of_the_text_as_given():
    table = as_table({"name": "Strasse 9", "price": "$4"})
    assert MATCHER.mentions(table, "İ: 4 dollars at Straße ９") == [
        Mention(table[1], 3, 12, literal=False),
        Mention(table[0], 16, 24, literal=True),
    ]


@pytest.mark.parametrize(
    ("text", "invented"),
    [
        ("A good one at 4.5, for 20 dollars.", []),
        ("Rated 4, or 45, or 4 again.", ["4", "45"]),
        ("It lasts three years.", ["three"]),
    ],
)
def test_invented_numbers(text, invented):
    assert MATCHER.invented(as_table({"rating": "4.5", "price": "$20.00"}), text) == invented


def test_every_cell_with_words_is_due():
    table = as_table({"name": "Kestrel", "note": "-"})
    assert MATCHER.due(table) == MATCHER.missing(table, "") == [table[0]]
    assert MATCHER.stated_rate("name") == MATCHER.quote_rate("name") == 1.0
    assert not MATCHER.is_exclusive("name")


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.text(min_size=1, max_size=12), st.text(max_size=30))
def test_any_value_states_itself_and_any_text_can_be_read(value, text):
    table = (Cell("x", value),)
    if MATCHER.lexicon.answer(table[0]) is None:
        assert MATCHER.missing(table, value) == MATCHER.invented(table, value) == []
    text = f"{text} {value}"
    assert all(0 <= start < end <= len(text) for _, start, end, _ in MATCHER.mentions(table, text))
    assert all(words in text for words in MATCHER.invented(table, text))
