"""What is learned, from made-up shop sheets."""

import pickle
import random

import pytest

from fairseq_s2p.errors import InputError
from fairseq_s2p.tables.records import Cell, Pair, as_table
from fairseq_s2p.text.facts import FactMatcher

NAMES = ["Kestrel", "Osprey", "Plover", "Steel Heron", "Dunlin", "Avocet", "Merlin", "Shrike"]
PRICES = {
    "low": ["has a low price", "is cheap"],
    "medium": ["has a medium price", "is fairly priced"],
    "high": ["has a high price", "is costly"],
}
RATINGS = {
    "low": ["has a low rating"],
    "high": ["has a high rating"],
    "3 of 10": ["has a rating of 3 of 10", "has a low rating"],
    "6 of 10": ["has a rating of 6 of 10"],
}
WASHING = {
    "yes": ["is machine washable", "is washable"],
    "no": ["is not machine washable", "needs dry cleaning"],
}


def bag(rng):
    name, material = rng.choice(NAMES), rng.choice(["canvas", "leather", "steel", "nylon"])
    cells = {"name": name, "material": material, "sku": str(rng.randrange(1000, 9999))}
    clauses = [f"is made of {material}"]
    if rng.random() < 0.5:
        cells["matches"] = rng.choice([other for other in NAMES if other != name])
        clauses.append(f"goes alongside {cells['matches']}")
    for field, wordings in ("price", PRICES), ("rating", RATINGS), ("washable", WASHING):
        if rng.random() < 0.75:
            cells[field] = rng.choice(list(wordings))
            clauses.append(rng.choice(wordings[cells[field]]))
    rng.shuffle(clauses)
    return Pair(as_table(cells), f"{name} {' and '.join(clauses)}.")


def coat(rng):
    cloth, said = rng.choice([("灯芯绒布", "灯芯绒"), ("羊毛", "羊毛"), ("亚麻", "亚麻")])
    colour, price = rng.choice(["红色", "墨绿色", "米色", "黑色"]), rng.randrange(50, 900)
    posted = rng.choice("是否")
    postage = rng.choice({"是": ["全国包邮", "免运费"], "否": ["不包邮", "运费自理"]}[posted])
    cells = {"类别": "服装", "面料": cloth, "颜色": colour, "价格": price, "是否包邮": posted}
    return Pair(as_table(cells), f"这件{colour}外套用{said}制成，售价{price}元，{postage}。")


def corpus(make, size, seed=0):
    rng = random.Random(seed)
    return [make(rng) for _ in range(size)]


@pytest.fixture(scope="module")
def bags():
    return FactMatcher.learn(corpus(bag, 400), "en")


@pytest.fixture(scope="module")
def coats():
    return FactMatcher.learn(corpus(coat, 200), "zh")


@pytest.mark.parametrize(("make", "language"), [(bag, "en"), (coat, "zh")])
@pytest.mark.parametrize("seed", range(3))
def test_new_faithful_texts_have_no_gap(make, language, seed):
    matcher = FactMatcher.learn(corpus(make, 300, seed), language)
    for pair in corpus(make, 100, seed=99):
        assert matcher.missing(pair.table, pair.text) == [], pair
        assert matcher.invented(pair.table, pair.text) == [], pair


def test_thirty_pairs_teach_what_is_due_and_a_usual_form():
    matcher = FactMatcher.learn(corpus(coat, 30), "zh")
    table = as_table({"类别": "服装", "面料": "灯芯绒布"})
    assert matcher.due(table) == [table[1]]
    assert matcher.missing(table, "灯芯绒外套") == []


@pytest.mark.parametrize(
    ("cells", "text", "missing"),
    [
        ({"price": "low"}, "It is cheap.", []),
        ({"price": "low"}, "It is not cheap.", ["price"]),
        ({"price": "high"}, "It is cheap.", ["price"]),
        ({"price": "high", "rating": "high"}, "It has a high rating.", ["price"]),
        ({"price": "high", "rating": "high"}, "The price is high.", ["rating"]),
        ({"price": "high"}, "It has a high rating.", ["price"]),
        ({"price": "low", "rating": "3 of 10"}, "It has a low rating.", ["price"]),
        ({"price": "low", "rating": "3 of 10"}, "It has a low price.", ["rating"]),
        ({"washable": "no"}, "It needs dry cleaning.", []),
        ({"washable": "false"}, "It isn't washable.", []),
        ({"washable": "yes"}, "It needs dry cleaning.", ["washable"]),
        ({"material": "steel"}, "Steel Heron is here.", ["material"]),
        ({"material": "hemp", "sku": "1", "new": "x"}, "It is hemp.", ["new"]),
    ],
)
def test_missing(bags, cells, text, missing):
    assert [cell.field for cell in bags.missing(as_table(cells), text)] == missing


@pytest.mark.parametrize(
    ("cells", "text", "invented"),
    [
        ({"name": "Kestrel"}, "Kestrel is Leather, like OSPREY.", ["Leather", "OSPREY"]),
        ({"name": "Kestrel"}, "Kestrel is not leather.", []),
        ({"name": "Leather Lark"}, "Leather Lark is here.", []),
        ({"name": "Kestrel"}, "Kestrel is machine washable.", ["machine washable"]),
        ({"washable": "yes"}, "It is not washable.", ["washable"]),
    ],
)
def test_invented(bags, cells, text, invented):
    assert bags.invented(as_table(cells), text) == invented


def test_find_resolves_a_shared_value_by_its_cue(bags):
    text = "Merlin goes alongside Plover, is costly, has a low rating and isn't washable."
    assert [tuple(mention.cell) for mention in bags.find(text)] == [
        ("name", "Merlin"),
        ("matches", "Plover"),
        ("price", "high"),
        ("rating", "low"),
        ("washable", "no"),
    ]


def test_field_statistics(bags):
    assert bags.stated_rate("sku") == 0
    assert bags.stated_rate("price") == 1
    assert bags.quote_rate("price") == pytest.approx(0.5, abs=0.1)
    assert bags.is_exclusive("material")
    assert not bags.is_exclusive("rating")


def test_chinese(coats):
    table = as_table({"面料": "灯芯绒布", "颜色": "红色", "价格": "99.5", "是否包邮": "否"})
    text = "黑色灯芯绒外套，99元，免运费"
    assert coats.missing(table, text) == list(table[1:])
    assert coats.invented(table, text) == ["黑色", "99", "免运费"]


def test_saved_and_pickled_matchers_are_the_same(bags, tmp_path):
    bags.save(tmp_path / "facts.json")
    assert FactMatcher.load(tmp_path / "facts.json").lexicon == bags.lexicon
    assert pickle.loads(pickle.dumps(bags)).lexicon == bags.lexicon
    assert FactMatcher.learn(corpus(bag, 400), "en").lexicon == bags.lexicon


def test_file_holds_no_sentence(tmp_path):
    sentence = "this bag was sewn by hand in a small workshop beside the old harbour wall"
    FactMatcher.learn([Pair((Cell("story", sentence),), sentence)] * 40, "en").save(tmp_path / "f")
    assert "harbour" not in (tmp_path / "f").read_text()


@pytest.mark.parametrize("content", ["", "[]", '{"version": 0}'])
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "facts.json").write_text(content)
    with pytest.raises(InputError, match="not a fact matcher"):
        FactMatcher.load(tmp_path / "facts.json")
