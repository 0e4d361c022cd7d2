"""The matcher against human references, on pairs that it did not learn from."""

from fairseq_s2p.tables.readers import read_pairs, read_personas
from fairseq_s2p.tables.records import as_table
from fairseq_s2p.text.facts import FactMatcher


def facts_and_invented(matcher, pairs):
    due = sum(len(matcher.due(pair.table)) for pair in pairs)
    missing = sum(len(matcher.missing(pair.table, pair.text)) for pair in pairs)
    inventing = sum(bool(matcher.invented(pair.table, pair.text)) for pair in pairs)
    return 100 - 100 * missing / due, 100 * inventing / len(pairs)


def test_restaurants(corpora):
    matcher = FactMatcher.learn(list(read_pairs(corpora / "e2e/trainset.csv"))[::4], "en")
    fields = matcher.lexicon.fields
    assert all(profile.due for profile in fields.values())
    assert set(filter(matcher.is_exclusive, fields)) == {"name", "near", "food", "area", "eatType"}
    facts, invented = facts_and_invented(matcher, list(read_pairs(corpora / "e2e/devset.csv")))
    assert 89 < facts < 95
    assert 2 < invented < 7
    table = as_table({"priceRange": "£20-25", "customer rating": "average"})
    assert matcher.missing(table, "Its prices are average.") == [table[1]]
    assert matcher.missing(table, "Its ratings are average.") == [table[0]]

    for sample in read_personas(corpora / "personalities/personas.jsonl")[::10]:
        table = tuple(mention.cell for mention in matcher.find(sample.text))
        assert (("familyFriendly", "no") in table) == ("isn't" in sample.text), sample.text
        assert matcher.missing(table, sample.text) == matcher.invented(table, sample.text) == []


def test_advertisements(corpora):
    pairs = list(read_pairs(corpora / "adgen/train.json"))
    matcher = FactMatcher.learn(pairs[:4400], "zh")
    assert [name for name, profile in matcher.lexicon.fields.items() if not profile.due] == ["类型"]
    assert matcher.is_exclusive("材质")
    assert matcher.is_exclusive("颜色")
    assert not matcher.is_exclusive("风格")
    facts, invented = facts_and_invented(matcher, pairs[4400:])
    assert facts > 93
    assert invented < 8


def test_biographies(corpora):
    matcher = FactMatcher.learn(list(read_pairs(corpora / "wikibio/train.box")), "en")
    fields = matcher.lexicon.fields
    assert all(fields[name].due for name in ("name", "birth_date", "death_date"))
    assert not any(fields[name].due for name in ("image", "birth_place", "height", "spouse"))
