import math
import sys

import pytest

from fairseq_s2p.errors import InputError
from fairseq_s2p.evaluation.causal_model import CausalModel
from fairseq_s2p.evaluation.ngram_model import END, START, NgramModel
from fairseq_s2p.evaluation.perplexity import Perplexity
from fairseq_s2p.evaluation.statistics import NotComputable

TEXTS = ["a b c", "a b a", "c a b"]


@pytest.mark.parametrize("context", [(START, START), ("a", "b"), ("new", "b"), ("new", "new")])
def test_ngram_probabilities_sum_to_one(context):
    model = NgramModel(TEXTS, "en", "test")
    tokens = ["a", "b", "c", END, "unknown"]
    assert sum(model.probability((*context, token)) for token in tokens) == pytest.approx(1)


def test_chinese_has_a_named_default_that_prefers_sentences_to_scrambles(system_of, score):
    references = [["这只杯子很轻。", "这个书架很结实。", "这只碗很结实。"]]
    found = []
    for text in ("这只杯子很结实。", "实杯。很这结只子"):
        system = system_of([text], references, language="zh")
        statistics = Perplexity(None, system.yardstick)(system)
        found.append(score(statistics))
    assert 1 < found[0] < found[1] / 3
    assert statistics.signature.startswith("lm:Kneser-Ney 3-grams of characters")


def test_english_downloads_nothing_unasked(system_of):
    system = system_of(["A text."])
    with pytest.raises(NotComputable, match="--lm gpt2"):
        Perplexity(None, system.yardstick)(system)


def test_without_transformers_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r"pip install '\.\[lm\]'"):
        CausalModel("gpt2")


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    transformers = pytest.importorskip("transformers", reason="needs the extra `lm`")
    import tokenizers

    folder = tmp_path_factory.mktemp("lm")
    vocabulary = {word: number for number, word in enumerate(["<s>", "a", "b", "c"])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "<s>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token="<s>")
    wrapped.save_pretrained(folder)
    transformers.set_seed(1)
    config = transformers.GPT2Config(
        vocab_size=4,
        n_positions=8,
        n_embd=8,
        n_layer=1,
        n_head=1,
        initializer_range=0.5,
        bos_token_id=0,
        eos_token_id=0,
    )
    model = transformers.GPT2LMHeadModel(config).eval()
    model.save_pretrained(folder)
    return model, str(folder)


def test_padded_batches_give_the_models_own_loss(tiny_model, system_of, score):
    import torch

    model, folder = tiny_model
    nats = 0
    for tokens in ([0, 1], [0, 1, 2, 3, 2, 1]):
        inputs = torch.tensor([tokens])
        nats += model(inputs, labels=inputs).loss.item() * (len(tokens) - 1)
    system = system_of(["a", "", "a b c b a"])
    statistics = Perplexity(folder, system.yardstick)(system)
    assert score(statistics) == pytest.approx(math.exp(nats / 6), rel=1e-4)
    assert folder in statistics.signature


def test_a_text_longer_than_the_context_is_scored_whole(tiny_model):
    [(_, tokens)] = CausalModel(tiny_model[1]).surprisals(["a b c " * 7])
    assert tokens == 21


def test_a_folder_without_a_model_is_refused(tiny_model, tmp_path):
    with pytest.raises(InputError, match="cannot load this model"):
        CausalModel(str(tmp_path))
