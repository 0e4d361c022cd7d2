import pytest

from fairseq_s2p.errors import InputError
from fairseq_s2p.tables.readers import read_pairs

BOX = (
    "name_1:ada\tname_2:vale\timage:<none>\tsite_1:http://a.example\n"
    "birth_date_1:3\tbirth_date_2:may\tjob_1:-lrb-\tjob_2:potter\tjob_3:-rrb-\tjob_1:poet\n"
)
SENTENCES = "ada -lrb- 1901 -rrb- .\nshe lives .\nbo is a potter .\n"
TEXTS = ["ada ( 1901 ) .", "bo is a potter ."]


def read(write, **siblings):
    for suffix, text in siblings.items():
        write(f"a.{suffix}", text)
    return list(read_pairs(write("a.box", siblings.get("box", BOX))))


def test_words_join_into_cells(write):
    assert [pair.table for pair in read(write)] == [
        (("name", "ada vale"), ("site", "http://a.example")),
        (("birth_date", "3 may"), ("job", "( potter )"), ("job", "poet")),
    ]


@pytest.mark.parametrize(
    ("siblings", "texts"),
    [
        ({}, ["", ""]),
        ({"sent": SENTENCES, "nb": "2\n1\n"}, TEXTS),
        ({"summary": "ada -lrb- 1901 -rrb- .\r\nbo is a potter .\r\n\r\n"}, TEXTS),
    ],
)
def test_the_text_is_the_first_sentence(write, siblings, texts):
    assert [pair.text for pair in read(write, **siblings)] == texts


@pytest.mark.parametrize(
    ("siblings", "message"),
    [
        ({"box": "name_1:ada\nname ada\n"}, "a.box, line 2: expected field_1:word"),
        ({"summary": "one\n"}, "a.box, line 2: the text file beside it has no text"),
        ({"summary": "one\ntwo\nthree\n"}, "more texts than it has infoboxes"),
        ({"sent": SENTENCES}, "needs the .nb file"),
        ({"sent": SENTENCES, "nb": "2\none\n"}, "a.nb, line 2: expected a number"),
        ({"sent": SENTENCES, "nb": "2\n2\n"}, "a.nb, line 2: .* ends too early"),
        ({"sent": SENTENCES, "nb": "1\n1\n"}, "a.sent: it has more sentences"),
    ],
)
def test_files_that_disagree(write, siblings, message):
    with pytest.raises(InputError, match=message):
        read(write, **siblings)
