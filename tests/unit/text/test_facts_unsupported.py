from fairseq_s2p.tables.records import Pair, as_table
from fairseq_s2p.text.facts import FactMatcher


def test_a_claim_about_a_field_that_the_table_lacks_is_unsupported():
    wordings = [
        ("cheap", "cheap"),
        ("under £5", "under £5"),
        ("under £5", "cheap"),
        ("dear", "dear"),
    ]
    pairs = [
        Pair(as_table({"name": f"Mug{letter}", "price": price}), f"Mug{letter} is {said}.")
        for letter in "abcdefghijklmnopqrstuvwxyz"
        for price, said in wordings
    ]
    matcher = FactMatcher.learn(pairs, "en")
    unpriced, priced = as_table({"name": "Ro"}), as_table({"name": "Ro", "price": "under £5"})
    assert matcher.invented(unpriced, "Ro is cheap.") == []
    assert matcher.unsupported(unpriced, "Ro is cheap.") == ["cheap"]
    assert matcher.unsupported(priced, "Ro is cheap.") == []
