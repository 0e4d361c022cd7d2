"""Expected values are worked from the equations of Dhingra et al. (2019)."""

import math
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_s2p.evaluation.parent import Case, parent, parent_scores
from fairseq_s2p.evaluation.tokens import ngrams


def scores(text, reference, *values):
    case = Case(text.split(), reference.split(), [value.split() for value in values])
    return [float(column[0]) for column in parent_scores([case])]


def geometric_mean(*values):
    return math.prod(values) ** (1 / len(values))


def test_a_fact_that_the_reference_omits_is_not_punished():
    precision, recall, f1 = scores("ann is a dutch poet", "ann is a poet", "ann", "dutch", "poet")
    # "dutch" earns w = 1; "a dutch" 1/2, "dutch poet" 1; "is a dutch" 1/3, "a dutch poet" 2/3.
    assert precision == pytest.approx(geometric_mean(5 / 5, 3.5 / 4, 2 / 3, (2 / 4 + 2 / 4) / 2))
    # Of the reference's weight, the text has ann and poet; "ann is" but not "a poet";
    # "ann is a" but not "is a poet"; and no 4-gram, which is smoothed. It has every value.
    assert recall == pytest.approx(geometric_mean(geometric_mean(1, 1 / 2, 1 / 2, 1e-5), 1))
    assert f1 == pytest.approx(2 * precision * recall / (precision + recall))


def test_what_the_reference_adds_to_the_table_counts_for_little():
    precision, recall, _ = scores("ann is a poet", "ann is a poet of note", "ann", "poet")
    # Unmatched: "poet of" 1/2 of 3/2; two trigrams, 2/3 of 4/3; two 4-grams, 2/4 of 4/4.
    assert precision == 1
    assert recall == pytest.approx(math.sqrt(geometric_mean(1, 2 / 3, 1 / 2, 1 / 2)))


def test_table_recall_is_each_values_longest_common_subsequence():
    _, recall, _ = scores("ann is a poet", "ann is a poet", "ann van dam", "poet", "1950")
    assert recall == pytest.approx(math.sqrt((1 / 3 + 1 + 0) / 3))


@pytest.mark.parametrize("text", ["", "nothing in common here"])
def test_a_text_with_nothing_entailed_scores_zero(text):
    assert scores(text, "ann is a poet", "ann")[2] == 0


def test_a_text_scores_against_its_best_reference(system_of, score):
    references = [["Bo sings.", "Ann is a poet."]]
    system = system_of(["Ann is a poet."], references, tables=[{"name": "Ann"}])
    assert score(parent(system)) == pytest.approx(100)


def by_the_equations(case):
    def w(ngram):
        return sum(any(word in value for value in case.values) for word in ngram) / len(ngram)

    precisions, recalls = [], []
    for order in range(1, 5):
        text, reference = Counter(ngrams(case.text, order)), Counter(ngrams(case.reference, order))
        both = text & reference
        earned = sum(text[g] * w(g) + both[g] * (1 - w(g)) for g in text)
        weight = sum(reference[g] * w(g) for g in reference)
        floor = 1e-5 if order > 1 else 0
        precisions.append(earned / max(text.total(), 1) or floor)
        recalls.append((sum(both[g] * w(g) for g in both) / weight if weight else 1) or floor)
    table = sum(value[0] in case.text for value in case.values) / len(case.values)
    return geometric_mean(*precisions), math.sqrt(
        (geometric_mean(*recalls) or 1e-5) * (table or 1e-5)
    )


letters = st.lists(st.sampled_from("abcd"), max_size=9)
values = st.lists(st.sampled_from("abe").map(list), min_size=1, max_size=3)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.builds(Case, letters, letters, values), min_size=1, max_size=4))
def test_the_batched_computation_equals_the_equations(cases):
    for case, precision, recall, _ in zip(cases, *parent_scores(cases), strict=True):
        assert (precision, recall) == pytest.approx(by_the_equations(case))
