import json
import subprocess
import sys
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu import CHRF

from fairseq_s2p.evaluation import overlap
from fairseq_s2p.evaluation.bleu import bleu_metric

ENGLISH = (
    ["The Kestrel serves Thai food, near the river.", "", "Otter is a cheap pub in town."],
    [
        ["the kestrel serves thai food by the river.", "Kestrel serves Thai food, near a river."],
        ["Heron is a cafe.", "Heron sells coffee."],
        ["Otter is a cheap pub.", "A cheap pub in town is Otter."],
    ],
)
CHINESE = (
    ["这只白色的杯子很轻，容量是300ml。", "竹子做的书架。"],
    [["这只白色杯子很轻巧，容量300ml。"], ["这个书架是竹子做的。"]],
)


@pytest.mark.parametrize(
    ("corpus", "language", "tokenized", "flags"),
    [
        (ENGLISH, "en", False, ["--lowercase"]),
        (ENGLISH, "en", True, ["--tokenize", "none"]),
        (CHINESE, "zh", False, ["--tokenize", "zh"]),
    ],
)
def test_bleu_and_chrf_equal_the_sacrebleu_command(
    corpus, language, tokenized, flags, system_of, score, tmp_path
):
    texts, references = corpus
    files = []
    for number, lines in enumerate([texts, *zip(*references, strict=True)]):
        files.append(tmp_path / f"{number}.txt")
        files[-1].write_text("\n".join(lines) + "\n", encoding="utf-8")
    command = [sys.executable, "-m", "sacrebleu", *files[1:], "-i", files[0], "-m", "bleu", "chrf"]
    printed = subprocess.run([*command, "-w", "8", *flags], capture_output=True, check=True).stdout
    system = system_of(texts, references, language=language)
    ours = overlap.bleu(system, bleu_metric(language, tokenized)), overlap.chrf(system)
    for statistics, theirs in zip(ours, json.loads(printed), strict=True):
        assert 0 < score(statistics) == pytest.approx(theirs["score"], abs=1e-7)
        assert statistics.signature == theirs["signature"]


def test_bleu_options_override_the_defaults():
    metric = bleu_metric("en", False, lowercase=False, tokenize="char")
    assert (metric.lowercase, metric.tokenizer_signature) == (False, "char")


sentences = st.lists(st.sampled_from(["a", "b", "ab", "c", "dd"]), max_size=9).map(" ".join)
corpora_of_one_to_three_references = st.lists(
    st.tuples(sentences, st.lists(sentences.filter(bool), min_size=1, max_size=3)),
    min_size=1,
    max_size=5,
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(corpora_of_one_to_three_references)
def test_scores_equal_the_libraries_for_any_number_of_references(system_of, score, corpus):
    texts, references = zip(*corpus, strict=True)
    system = system_of(texts, references)
    streams = [[said[n] if n < len(said) else None for said in references] for n in range(3)]
    metric = bleu_metric("en", False)
    bleu, chrf = metric.corpus_score(texts, streams), CHRF().corpus_score(texts, streams)
    assert score(overlap.bleu(system, metric)) == pytest.approx(bleu.score)
    assert score(overlap.chrf(system)) == pytest.approx(chrf.score)
    rouge = [RougeScorer(["rougeL"]).score_multi(said, text)["rougeL"] for text, said in corpus]
    expected = 100 * sum(found.fmeasure for found in rouge) / len(corpus)
    assert score(overlap.rouge_l(system)) == pytest.approx(expected)


def test_chrf_is_the_same_across_batches(system_of, score):
    texts = [f"text {number} of many" for number in range(600)]
    references = [f"the text {number * 7}" for number in range(600)]
    found = score(overlap.chrf(system_of(texts, [[reference] for reference in references])))
    assert found == pytest.approx(CHRF().corpus_score(texts, [references]).score)


def test_chinese_rouge_equals_rouge_score_on_characters(system_of, score):
    text, reference = "竹子做的书架很结实", "这个书架是竹子做的"
    scorer = RougeScorer(["rougeL"], tokenizer=SimpleNamespace(tokenize=list))
    found = score(overlap.rouge_l(system_of([f"{text}。"], [[reference]], language="zh")))
    assert found == pytest.approx(100 * scorer.score(reference, text)["rougeL"].fmeasure)


@pytest.mark.parametrize("text", ["这个书架是竹子做的。", "这 个 书 架 是 竹 子 做 的 。"])
def test_identical_chinese_scores_100_with_or_without_spaces(text, system_of, score):
    system = system_of([text], [["这个书架是竹子做的。"]], language="zh")
    assert score(overlap.rouge_l(system)) == 100
    assert score(overlap.bleu(system, bleu_metric("zh", False))) == pytest.approx(100)
