"""Topic against voice: what the judge sees, what leaks and what is a habit."""

import pytest

from fairseq_s2p.evaluation.habits import Habits
from fairseq_s2p.evaluation.judge import Judge, inner_clauses
from fairseq_s2p.evaluation.statistics import NotComputable
from fairseq_s2p.evaluation.tokens import lower_words
from fairseq_s2p.evaluation.topics import learn_topics
from fairseq_s2p.tables.records import PersonaSample, as_table

SAID = {
    "en": {
        "knight": [
            "Forsooth, I rode with Baldwin.",
            "Forsooth, Baldwin hath lost his sword.",
            "Forsooth, my liege, Baldwin sleeps.",
            "Prithee, swear by the Lord.",
        ],
        "teen": ["dude it is so cool", "dude i saw Texas", "oh God dude no way", "so cool dude"],
    },
    "zh": {
        "歌迷": ["这首民谣好听哦。", "民谣最温柔哦。", "又在听民谣哦[大哭]"],
        "球迷": ["冠军来了吧！", "冠军就是他吧！", "这才是冠军吧！MVP"],
    },
}
PLAIN = {
    "en": ["The Otter is a pub near the river.", "It is a cheap pub, and it serves Thai food."],
    "zh": ["这只杯子很轻，是白色的。", "白色的书架很结实。"],
}
TABLE = as_table({"name": "Blue Kestrel", "风格": "冠军同款"})


def learned(language, copies=2):
    samples = [PersonaSample(name, text) for name, said in SAID[language].items() for text in said]
    plain = [lower_words(text, language) for text in PLAIN[language] * copies]
    return samples, plain, learn_topics(samples, plain, language)


@pytest.mark.parametrize(
    ("language", "text", "leaks"),
    [
        ("en", "Forsooth, prithee, Blue Kestrel's is a goodly pub, my liege.", []),
        ("en", "Oh God, it is a pub, my good lord.", []),
        ("en", "It is a pub near thy sword.", ["sword"]),
        ("en", "It is a pub, and I lost my sword.", ["sword"]),
        ("en", "Baldwin serves Thai food.", ["baldwin"]),
        ("en", "it is a pub near texas .", ["texas"]),
        ("en", "It is a pub near Jericho.", ["jericho"]),
        ("en", "It is a pub. The camel perished.", ["camel"]),
        ("en", "", []),
        ("zh", "这只杯子很轻哦。", []),
        ("zh", "这只杯子像民谣。", ["民谣"]),
        ("zh", "这是冠军的杯子吧！", []),
    ],
)
def test_leaks(language, text, leaks):
    assert learned(language)[2].leaks(TABLE, text) == leaks


def test_in_an_open_ended_corpus_only_the_personas_own_words_leak():
    topics = learned("en", copies=1)[2]
    assert topics.leaks(TABLE, "The camel perished near Jericho, by thy sword.") == ["sword"]


@pytest.mark.parametrize(
    ("language", "text", "features"),
    [
        ("en", "Forsooth, Baldwin sleeps", ["forsooth", ",", "sleeps", "forsooth ,"]),
        ("zh", "民谣好听哦！[大哭]MVP", ["哦", "!", "哦 !"]),
    ],
)
def test_the_judge_sees_no_topic(language, text, features):
    samples, _, topics = learned(language)
    assert Judge(samples, topics).features(text) == features


def test_the_judge_follows_voice_against_topic_and_gives_nothing_to_an_empty_text():
    samples, _, topics = learned("zh")
    judge = Judge(samples, topics)
    assert judge.verdicts(["冠军哦。", "民谣吧！", "民谣", ""]) == ["歌迷", "球迷", None, None]
    with pytest.raises(NotComputable, match="5 sentences of each persona"):
        judge.accuracy()


@pytest.mark.parametrize(
    ("language", "persona", "text", "habits"),
    [
        ("en", "knight", "Forsooth, Baldwin is cool dude", {("forsooth",), ("forsooth", ",")}),
        ("en", "teen", "Forsooth, it is a pub.", set()),
        ("en", "stranger", "dude", None),
        ("zh", "歌迷", "民谣的杯子哦", {("哦",)}),
    ],
)
def test_habits_are_the_personas_own_and_never_topics(language, persona, text, habits):
    assert Habits(*learned(language)).find(persona, lower_words(text, language)) == habits


@pytest.mark.parametrize(
    ("text", "inner"),
    [
        ("Well, it costs 4.50, or 1,200 yen, you know.", "it costs 4.50, or 1,200 yen,"),
        ("Ahoy! It is a pub.", ""),
        ("well , it is a pub , sir .", "it is a pub ,"),
        ("哇，杯子很轻呢。快买吧！", "杯子很轻呢。"),
        ("", ""),
    ],
)
def test_inner_clauses(text, inner):
    assert inner_clauses(text) == inner
