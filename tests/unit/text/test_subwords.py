import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_s2p.text.subwords import FIRST_PIECE, Subwords

TEXTS = {
    "en": ["The Kestrel costs £20.", "A\u00a0blue mug\tcosts £9.50."] * 5,
    "zh": ["这款杯子售价20元。", "蓝色的杯子\u3000很好看，售价9.5元。"] * 5,
}


@pytest.fixture(scope="module", params=["en", "zh"])
def subwords(request):
    return Subwords.train(TEXTS[request.param], request.param)


@pytest.mark.parametrize(
    "text",
    ["McDONALD'S", "007", "£1,000.50", "（全角）！", "a\u3000b\u00a0c", "▁ a▁", "<cell><unk></s>"],
)
def test_values_come_back_whole(subwords, text):
    ids = subwords.encode(text)
    assert subwords.decode(ids) == text
    assert min(ids) >= FIRST_PIECE


@settings(max_examples=200, derandomize=True, deadline=None)
@given(text=st.text(), cuts=st.lists(st.integers(0, 30), max_size=6))
def test_any_text_survives_any_spans(subwords, text, cuts):
    edges = sorted({min(cut, len(text)) for cut in cuts})
    ids, _ = subwords.encode_around(text, zip(edges[::2], edges[1::2], strict=False))
    assert subwords.decode(ids) == subwords.decode(subwords.encode(text)) == text


def test_no_piece_holds_white_space(subwords):
    assert all(piece.split() == [piece] for piece in subwords.pieces)


def test_a_value_has_the_same_pieces_inside_a_text(subwords):
    text, value = ("The Kestrel costs", "Kestrel") if subwords.prefix else ("这款杯子售价", "款杯")
    start = text.index(value)
    ids, [(first, end)] = subwords.encode_around(text, [(start, start + len(value))])
    assert ids[first:end] == subwords.encode(value)
