import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_s2p.text.words import tagged_words, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("'Tis cheap, isn't it?", ["'Tis", "cheap", ",", "isn't", "it", "?"]),
        ("It is 'fine'.", ["It", "is", "'", "fine", "'", "."]),
        ("£4.50 or 1,200... Café", ["£", "4.50", "or", "1,200", "...", "Café"]),
        ("", []),
    ],
)
def test_english_words(text, expected):
    assert words(text, "en") == expected


def test_chinese_words_have_parts_of_speech():
    tags = dict(tagged_words("这条裙子 很轻哦！"))
    assert [tags[word] for word in ("裙子", "很", "轻", "哦")] == ["n", "d", "a", "y"]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text("ab T'’.,1 裙子呢！\u3000", max_size=20), st.sampled_from(["en", "zh"]))
def test_words_lose_nothing_but_spaces(text, language):
    assert "".join(words(text, language)) == "".join(text.split())


def test_jieba_is_quiet_and_loaded_only_for_chinese():
    program = (
        "import sys; from fairseq_s2p.text.words import words;"
        "words('a', 'en'); assert 'jieba' not in sys.modules; words('你好', 'zh')"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert result.stdout == result.stderr == b""
