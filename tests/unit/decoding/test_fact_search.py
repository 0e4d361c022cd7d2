"""The search's rules, on made-up next-token probabilities."""

import math
import random
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
from fairseq.data import Dictionary
from fairseq.search import BeamSearch

from fairseq_s2p.data.codec import TableCodec
from fairseq_s2p.data.manifest import Manifest, SplitSize
from fairseq_s2p.decoding.fact_search import QUICK_REFUSALS, Effort, FactSearch
from fairseq_s2p.decoding.grammar import CapitalRule, PairedConjunctionRule
from fairseq_s2p.decoding.loops import WINDOW, LoopFinder
from fairseq_s2p.decoding.repeats import RepeatPenalty
from fairseq_s2p.models.layout import Layout
from fairseq_s2p.tables.records import as_table
from fairseq_s2p.text.bans import Ban
from fairseq_s2p.text.subwords import BYTES, CELL, EOS, FIRST_PIECE, VALUE, Subwords

MUG = {"name": "Ro", "kind": "mug", "colour": "red"}


@pytest.fixture(scope="module")
def choose(sample_data):
    manifest = Manifest.load(sample_data)
    codec, dictionary = (
        TableCodec.load(sample_data, manifest),
        Dictionary.load(str(sample_data / "dict.text.txt")),
    )

    def choose(cells, written, chances, effort=Effort.QUICK, ban=(), tries=1, **sizes):
        """Which of the pieces in `chances` the search takes after `written`."""
        table, ids = codec.arrange(as_table(cells)), [EOS, *codec.subwords.encode(written)]
        training = replace(manifest.splits["train"], **sizes)
        search = FactSearch(BeamSearch(dictionary), dictionary, codec, training)
        search.begin(torch.tensor([codec.encode(table)]), [table], 200, effort, Ban(ban))
        lprobs = torch.full((1, 1, len(dictionary)), -30.0)
        for piece, chance in chances.items():
            lprobs[0, 0, dictionary.indices[piece]] = math.log(chance)
        step = len(ids) - 1
        so_far = torch.zeros(1, 1, step), torch.tensor([ids]), torch.tensor([0])
        for _ in range(tries):
            found = search.step(step, lprobs.clone(), *so_far)
        return dictionary[found[1][0, 0]]

    return choose


def test_a_text_ends_only_when_every_due_cell_is_said(choose):
    chances = {"</s>": 0.9, "▁It": 0.1}
    assert choose(MUG, "The Ro is a mug.", chances) == "▁It"
    assert choose(MUG, "The Ro is a red mug.", chances) == "</s>"


@pytest.mark.parametrize("effort", Effort)
def test_only_the_first_search_gives_up_on_a_text_that_keeps_trying_to_end(choose, effort):
    case = MUG, "The Ro is a mug.", {"</s>": 0.9, "▁It": 0.1}, effort
    assert choose(*case, tries=QUICK_REFUSALS) == "▁It"
    assert choose(*case, tries=QUICK_REFUSALS + 1) == ("</s>" if effort is Effort.QUICK else "▁It")


def test_a_wrong_negation_does_not_count_as_said(choose):
    cells, chances = {"name": "Ro", "dishwasher safe": "no"}, {"</s>": 0.9, "▁It": 0.1}
    assert choose(cells, "The Ro is dishwasher safe.", chances) == "▁It"
    assert choose(cells, "The Ro is not dishwasher safe.", chances) == "</s>"


def test_only_open_ended_copy_goes_on_when_ending_is_merely_the_likeliest(choose):
    case = MUG, "The Ro is a red mug.", {"</s>": 0.4, "▁It": 0.3, "▁The": 0.3}
    assert choose(*case) == "</s>"
    assert choose(*case, table_tokens=100) == "▁It"
    assert choose(MUG, "The Ro is a red mug", case[2], table_tokens=100) == "</s>"


def test_the_strict_search_avoids_another_rows_value(choose):
    chances = {"▁blue": 0.99, "▁red": 0.001}
    assert choose(MUG, "The Ro is a", chances) == "▁blue"
    assert choose(MUG, "The Ro is a", chances, Effort.STRICT) == "▁red"


def test_the_strict_search_checks_a_token_that_takes_a_refused_ones_place(choose):
    chances = {"▁blue": 0.5, "▁It": 0.3, "▁The": 0.1, "▁is": 0.01}
    assert choose(MUG, "A red Ro mug.", chances, Effort.STRICT, ban=["it", "the"]) == "▁is"


@pytest.mark.parametrize(
    ("article", "colour", "allowed"),
    [("a", "orange", False), ("an", "orange", True), ("an", "green", False), ("a", "green", True)],
)
def test_the_article_agrees_with_the_value(choose, article, colour, allowed):
    chosen = choose(
        MUG | {"colour": colour}, f"The Ro is {article}", {f"▁{colour}": 0.9, "▁It": 0.1}
    )
    assert (chosen == f"▁{colour}") is allowed


def test_a_rare_word_is_not_said_twice_but_a_value_may_repeat_itself(choose):
    chances = {"▁glass": 0.6, "▁mug": 0.4}
    assert choose(MUG, "The Ro is a red", chances) == "▁glass"
    assert choose(MUG, "The Ro is a glass", chances) == "▁mug"
    assert choose(MUG | {"name": "glass glass"}, "The glass", chances) == "▁glass"


def penalties(rule, pieces, written, value=()):
    lprobs, source = (
        torch.zeros(1, len(pieces)),
        torch.tensor([[CELL, VALUE, *map(pieces.index, value), EOS]]),
    )
    rule(lprobs, torch.tensor([[0, *map(pieces.index, written)]]), Layout.of(source))
    return {piece for piece, lprob in zip(pieces, lprobs[0], strict=True) if lprob < -1}


def test_capitals_follow_full_stops_except_in_values():
    pieces = [""] * FIRST_PIECE + ["▁Inc", ".", "▁the", "▁The", "▁near"]
    rule = CapitalRule(pieces, [1] * len(pieces))
    assert penalties(rule, pieces, ["▁Inc", "."]) == {"▁the"}
    assert penalties(rule, pieces, ["▁Inc", "."], value=["▁Inc", "."]) == set()
    assert penalties(rule, pieces, ["▁near"]) == {"▁The"}
    assert penalties(rule, pieces, ["▁near"], value=["▁The", "▁Inc"]) == set()
    lower_case_corpus = CapitalRule(pieces, [piece != "▁The" for piece in pieces])
    assert penalties(lower_case_corpus, pieces, ["▁Inc", "."]) == set()


def test_a_chinese_word_is_a_repeat_inside_any_piece():
    pieces = ["</s>", "的层次感", "层次", "层", "设计", "！"]
    rule = RepeatPenalty(pieces, [0, 5, 5, 5, 900, 0], SplitSize(100, 100, 100, 1, 1))
    assert penalties(rule, pieces, ["的层次感", "设计", "！"]) == {"的层次感", "层次"}


def test_a_word_is_as_common_in_lower_case_as_with_a_capital():
    pieces = ["</s>", "▁It", "▁it", "▁lid"]
    rule = RepeatPenalty(pieces, [0, 300, 0, 1], SplitSize(100, 200, 100, 1, 1))
    assert penalties(rule, pieces, ["▁it", "▁lid"]) == {"▁lid"}


def test_a_chinese_sentence_does_not_end_between_paired_conjunctions():
    pieces = ["</s>", "不仅", "轻", "，还", "。", "啦！"]
    rule = PairedConjunctionRule(pieces)
    assert penalties(rule, pieces, ["不仅", "轻"]) == {"。", "啦！"}
    assert penalties(rule, pieces, ["不仅", "轻", "，还", "轻"]) == set()


@pytest.mark.parametrize(
    ("language", "written", "following", "loops"),
    [
        ("en", "it is a red mug and it is a red", " mug", True),
        ("en", "it is a red mug and it is a", " red", False),
        ("zh", "这个杯子真的很轻，这个杯子真的很", "轻", True),
        ("zh", "这个杯子真的很轻，这个杯子真的", "很", False),
    ],
)
def test_a_loop_is_five_words_or_eight_characters(language, written, following, loops):
    units = written.split() if language == "en" else list(written)
    subwords = Subwords.train(units * 5, language)
    ids = [EOS, *subwords.encode(written)]
    token = subwords.encode(written + following)[-1]
    assert ((0, token) in LoopFinder(subwords)(torch.tensor([ids]))) is loops


def test_loops_are_those_of_a_search_token_by_token():
    rng = random.Random(0)
    words = {FIRST_PIECE + BYTES + n: count for n, count in enumerate([0, 1, 1, 2, 5])}
    pieces = ["x"] * min(words) + ["▁a" * count or "a" for count in words.values()]
    find = LoopFinder(SimpleNamespace(pieces=pieces, prefix=" "))
    texts = [[EOS, *rng.choices([*words], [9, 4, 4, 2, 0.2], k=25)] for _ in range(200)]

    def loops(text):
        for place in range(1, len(text)):
            run = 0
            while run < min(place, WINDOW) and text[place - 1 - run] == text[-1 - run]:
                run += 1
            if run == WINDOW or sum(words[id_] for id_ in text[place - run : place + 1]) >= 5:
                yield text[place]

    expected = [(beam, token) for beam, text in enumerate(texts) for token in loops(text)]
    assert len(expected) > 50
    assert find(torch.tensor(texts)) == expected
