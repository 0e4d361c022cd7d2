import pytest

from fairseq_s2p.evaluation import fidelity, repetition


@pytest.mark.parametrize(
    ("text", "language", "loops"),
    [
        ("It is near the river. Yes, it is near the river!", "en", True),
        ("It is near the river and it is near the bridge.", "en", False),
        ("no no no no no no", "en", True),
        ("", "en", False),
        ("这只杯子非常轻巧，这只杯子非常轻巧。", "zh", True),
        ("这只杯子非常轻，那只杯子非常重。", "zh", False),
    ],
)
def test_loop(text, language, loops, system_of, score):
    assert score(repetition.loop(system_of([text], language=language))) == 100 * loops


def test_catchphrase_is_the_mean_over_personas_and_ignores_plain_bigrams(system_of, score):
    texts = ["ahoy there a plain text"] * 4 + ["oh my", "well now", "a plain text"]
    statistics = repetition.catchphrase(system_of(texts, personas=[*"aaaabb", None]))
    assert score(statistics) == pytest.approx((100 + 50) / 2)
    assert statistics.signature.endswith("found:ahoy there; oh my")


def test_distinct_counts_within_each_persona(system_of, score):
    system = system_of(["x y x y", "x z", "x y"], personas=["a", "a", "b"])
    assert score(repetition.distinct(system, 1)) == pytest.approx(100 * (3 + 2) / 8)
    assert score(repetition.distinct(system, 2)) == pytest.approx(100 * (3 + 1) / 5)


def test_acc_is_the_share_of_all_cells_quoted(system_of, score):
    tables = [{"name": "Kestrel", "food": "Thai", "dogs": "yes"}, {"name": "Otter"}]
    assert score(fidelity.acc(system_of(["kestrel is Thai.", ""], tables=tables))) == 50
