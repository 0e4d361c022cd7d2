"""Fake voices must fail in the expected column, and a real one must pass."""

from pathlib import Path

import pytest

from fairseq_s2p.evaluation import evaluate
from fairseq_s2p.tables.readers import read_personas
from fairseq_s2p.tables.records import Pair, as_table
from fairseq_s2p.tables.writers import Output, write_records
from scripts import controls

SAMPLE = Path(__file__).parents[2] / "scripts" / "sample"
FIELDS = ("name", "kind", "colour", "material", "origin")
# Model-written: a table, a plain text, and a text by the sailor, the gamer and the professor.
WRITTEN = [
    (
        ("Tovin", "teapot", "blue", "porcelain", "Japan"),
        "The Tovin is a blue teapot. It is made of porcelain and comes from Japan.",
        "Aye, lad, the Tovin is a blue teapot, porcelain all through, and she comes from Japan.",
        "Dude, the Tovin is this totally blue teapot, and it's porcelain from Japan!",
        "The Tovin is, I must say, a rather blue teapot; it is porcelain, and comes from Japan.",
    ),
    (
        ("Marlo", "platter", "pink", "stoneware", "Poland"),
        "The Marlo is a pink platter made of stoneware. It is made in Poland.",
        "Ye'll find the Marlo a pink platter, matey, made of stoneware out of Poland.",
        "Omg, the Marlo platter is pink stoneware and it's literally from Poland lol.",
        "It would appear that the Marlo, a pink platter from Poland, is made of stoneware.",
    ),
    (
        ("Quessa", "butter dish", "orange", "earthenware", "Portugal"),
        "The Quessa, an orange butter dish, is made of earthenware and comes from Portugal.",
        "Well now, the Quessa's an orange butter dish from Portugal, and earthenware, I reckon.",
        "Okay so the Quessa is, like, an orange earthenware butter dish from Portugal!",
        "Naturally, the Quessa butter dish is earthenware; it is orange, and indeed from Portugal.",
    ),
    (
        ("Brindle", "teapot", "black", "earthenware", "Poland"),
        "The Brindle is a black earthenware teapot from Poland.",
        "Mark me, the Brindle is a black teapot from Poland, and earthenware too, I tell ye.",
        "Guess what, the Brindle teapot is black earthenware from Poland, no joke!",
        "One might call the Brindle a black teapot, as it were, of earthenware from Poland.",
    ),
    (
        ("Osk", "platter", "blue", "porcelain", "Portugal"),
        "The Osk is a blue platter. It comes from Portugal and is made of porcelain.",
        "The Osk comes from Portugal, lad, and a fine blue porcelain platter she is.",
        "You've gotta see the Osk, it's a super blue porcelain platter from Portugal!",
        "The Osk is a somewhat blue platter from Portugal, and made of porcelain, I am afraid.",
    ),
    (
        ("Pellam", "butter dish", "pink", "stoneware", "Japan"),
        "The Pellam is a pink butter dish from Japan. It is made of stoneware.",
        "There's a butter dish called the Pellam, me hearty: pink stoneware from Japan, aye.",
        "Honestly, the Pellam is such a cool butter dish, pink stoneware from Japan, dude!",
        "The Pellam is, on the whole, a pink butter dish; however, it is stoneware from Japan.",
    ),
]
OPENERS = {
    "sailor": [
        "Aye, lad,",
        "Well now, matey,",
        "I tell ye,",
        "Mark me, lad,",
        "Aye, ye know,",
        "I reckon, matey,",
    ],
    "gamer": [
        "Omg, dude!",
        "Okay so lol",
        "Guess what, dude!",
        "Totally, lol!",
        "Honestly, omg!",
        "No joke, literally!",
    ],
    "professor": [
        "I must say, naturally,",
        "It would appear, rather,",
        "Indeed, I am afraid,",
        "As it were, however,",
        "On the whole, one might say,",
        "Naturally, somewhat,",
    ],
}


@pytest.fixture(scope="module")
def scores(tmp_path_factory):
    work = tmp_path_factory.mktemp("controls")
    tests = [Pair(as_table(zip(FIELDS, row[0], strict=True)), row[1]) for row in WRITTEN]
    samples = read_personas(SAMPLE / "personas.jsonl")
    write_records(work / "test.jsonl", tests)
    write_records(work / "personas.jsonl", samples[::4])
    write_records(work / "judge.jsonl", (said for n, said in enumerate(samples) if n % 4))
    controls.prepare(SAMPLE / "pairs.jsonl", work / "personas.jsonl", work / "data")
    files = controls.write_controls(
        controls.RECIPES, work / "test.jsonl", work / "personas.jsonl", OPENERS, work
    )
    files["voiced"] = work / "voiced.jsonl"
    write_records(
        files["voiced"],
        (
            Output(number, pair.table, persona, text, [], [])
            for number, pair in enumerate(tests)
            for persona, text in zip(OPENERS, WRITTEN[number][2:], strict=True)
        ),
    )
    found = evaluate(
        files,
        work / "test.jsonl",
        data=work / "data",
        judge=work / "judge.jsonl",
        lm="ngram",
        resamples=0,
    )
    return {system.name: system.to_dict() for system in found.systems}


def test_good_voiced_texts_pass(scores):
    found = scores["voiced"]
    assert (found["facts"], found["invented"], found["leak"], found["loop"]) == (100, 0, 0, 0)
    assert min(found["voice"], found["joint"], found["habit"]) >= 85
    assert found["catchphrase"] <= 50  # three of a persona's six texts


def test_ignoring_the_persona_fails_voice(scores):
    found = scores["references"]
    assert found["voice"] == pytest.approx(100 / 3, abs=0.01)
    assert (found["facts"], found["leak"]) == (100, 0)
    assert found["joint"] <= found["voice"]
    assert found["habit"] <= 10


def test_a_fixed_phrase_fools_the_judge_and_fails_catchphrase(scores):
    found = scores["a reference behind one fixed phrase"]
    assert found["voice"] >= 85
    assert found["catchphrase"] == 100


def test_pasted_persona_sentences_fail_leak(scores):
    found = scores["a reference, then a pasted persona sentence"]
    assert found["facts"] == 100
    assert found["leak"] >= 40
    assert found["joint"] <= 60


def test_a_word_list_fools_the_judge_and_fails_bleu_and_ppl(scores):
    found, voiced = scores["a word list behind six rotating openers"], scores["voiced"]
    assert found["voice"] >= 85
    assert found["facts"] == 100
    assert found["bleu"] < voiced["bleu"] / 2
    assert found["ppl"] > 2 * voiced["ppl"]


@pytest.mark.parametrize(
    ("folder", "test", "control", "expected"),
    [
        ("personalities", "personalities/gold.jsonl", "references", {"voice": 99, "loop": 1}),
        ("voices", "e2e/testset_w_refs.csv", "real persona text", {"voice": 93, "catchphrase": 11}),
        ("zh_personas", "adgen/dev.json", "real persona text", {"voice": 55}),
    ],
)
def test_the_documented_controls_on_real_corpora(
    folder, test, control, expected, corpora, tmp_path
):
    personas, judge = corpora / folder / "personas.jsonl", corpora / folder / "judge.jsonl"
    files = controls.write_controls([control], corpora / test, personas, {}, tmp_path)
    found = evaluate(files, corpora / test, judge=judge, measures=expected, resamples=0)
    assert {key: found[key].value for key in expected} == pytest.approx(expected, abs=3)
