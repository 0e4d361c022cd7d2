import pytest

from fairseq_s2p.text.cleaning import clean_text, has_contact_details
from fairseq_s2p.text.language import detect_language, is_tokenized


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("杯身轻巧，随时<UNK>，很好看。", "杯身轻巧，很好看。"),
        ("杯身轻巧，随时<UNK>。很好看。", "杯身轻巧。很好看。"),
        ("It costs 4.5 pounds, has a <unk> lid. It is blue.", "It costs 4.5 pounds. It is blue."),
        ("<UNK>", ""),
        ("BRAND的这款杯子很轻。", "这款杯子很轻。"),
        ("这款BRAND杯子很轻。", "这款杯子很轻。"),
        ("A BRAND new mug.", "A BRAND new mug."),
        ("这 款 杯子 ， 很 轻 。", "这款杯子，很轻。"),
        ("这个杯子真的很轻 我很喜欢它的颜色", "这个杯子真的很轻，我很喜欢它的颜色"),
        ("这个杯子写着 good day 两个词", "这个杯子写着 good day 两个词"),
        ("Two  spaces.", "Two spaces."),
    ],
)
def test_clean_text(text, cleaned):
    assert clean_text(text) == cleaned


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("write to ann@example.org", True),
        ("ring 020 7946 0958", True),
        ("see https://example.org", True),
        ("thanks @somebody", True),
        ("加我微信abc12345", True),
        ("it was 1999, and cost 4,299", False),
        ("meet me @ noon", False),
    ],
)
def test_contact_details(text, expected):
    assert has_contact_details(text) is expected


def test_language_and_tokenization_come_from_the_texts():
    assert detect_language(["这款polo衫很好看"]) == "zh"
    assert detect_language(["The mug says 福 on its side"]) == "en"
    assert is_tokenized(["she is a pilot , and a poet ."])
    assert not is_tokenized(["She is a pilot, and a poet."])
