"""`s2p prepare --pretrained`, on small checkpoints of both published shapes."""

import json
import os
import shlex
import shutil
import sys
from types import SimpleNamespace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file
from transformers import AutoTokenizer, BartForConditionalGeneration, BertTokenizer

from fairseq_s2p.data.codec import TableCodec
from fairseq_s2p.data.manifest import PRETRAINED_FILE, Manifest
from fairseq_s2p.data.prepare import prepare
from fairseq_s2p.data.splits import pad_rows, shift_right
from fairseq_s2p.errors import InputError
from fairseq_s2p.text import pruning
from fairseq_s2p.text.subwords import BYTES, CELL, EOS, FIRST_PIECE, PAD, SPACE, VALUE
from fairseq_s2p.training.flags import training_flags
from tests.support import SAMPLE, json_lines, run, s2p, small_trainer, write_json_lines
from tests.tiny_barts import chinese_bart, english_bart

PAIRS, PERSONAS = SAMPLE / "pairs.jsonl", SAMPLE / "personas.jsonl"
ENGLISH_TEXTS = [row["text"] for row in json_lines(PAIRS.read_text(encoding="utf-8"))[:2]]
CHINESE_TEXTS = ["这款mug杯子是红色的，售价20元。", "很好看。"]


def prepared_from(checkpoint, pairs, personas, tokenizer, texts):
    data = checkpoint.with_name("data")
    prepare(pairs, personas, data, pretrained=str(checkpoint))
    subwords = TableCodec.load(data, Manifest.load(data)).subwords
    return SimpleNamespace(
        checkpoint=checkpoint, data=data, subwords=subwords, tokenizer=tokenizer, texts=texts
    )


@pytest.fixture(scope="module")
def english(tmp_path_factory):
    checkpoint = english_bart(tmp_path_factory.mktemp("english") / "bart")
    tokenizer = AutoTokenizer.from_pretrained(checkpoint)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pruning, "COMMON_MERGES", 20)
        return prepared_from(checkpoint, PAIRS, PERSONAS, tokenizer, ENGLISH_TEXTS)


@pytest.fixture(scope="module")
def lower_case(english, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lower_case")
    (folder / "pairs.jsonl").write_text(PAIRS.read_text(encoding="utf-8").lower(), encoding="utf-8")
    checkpoint = shutil.copytree(english.checkpoint, folder / "bart")
    return prepared_from(checkpoint, folder / "pairs.jsonl", PERSONAS, english.tokenizer, [])


@pytest.fixture(scope="module")
def chinese(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chinese")
    pairs = [
        {"颜色": colour, "售价": f"{n}元", "text": f"这款mug杯子是{colour}的，售价{n}元。"}
        for colour in ("红色", "蓝色", "靛色")
        for n in range(15, 35)
    ]
    personas = [
        {"persona": name, "text": f"今天{n}元的杯子真不错{particle}。"}
        for name, particle in [("甲", "呢"), ("乙", "哦")]
        for n in range(10)
    ]
    checkpoint = chinese_bart(folder / "bart")
    return prepared_from(
        checkpoint,
        write_json_lines(folder / "pairs.jsonl", pairs),
        write_json_lines(folder / "personas.jsonl", personas),
        BertTokenizer.from_pretrained(checkpoint),
        CHINESE_TEXTS,
    )


@pytest.fixture(scope="module", params=["english", "chinese"])
def bart(request):
    return request.getfixturevalue(request.param)


def assert_same_logits(bart):
    """Each side tokenizes for itself. The flags of `small_trainer` ask for another size."""
    ours = small_trainer(bart.data).model.eval()
    theirs = BartForConditionalGeneration.from_pretrained(bart.checkpoint).eval()
    subwords, config = bart.subwords, theirs.config
    target = pad_rows([[*subwords.encode(text), EOS] for text in bart.texts])
    their_ids = [
        [*bart.tokenizer.encode(subwords.prefix + t, add_special_tokens=False), config.eos_token_id]
        for t in bart.texts
    ]
    real = target != PAD
    their_target = torch.full_like(target, config.pad_token_id)
    their_target[real] = torch.tensor([id_ for row in their_ids for id_ in row])
    with torch.no_grad():
        expected = theirs(their_target.flip(0), real.flip(0), labels=their_target).logits
        features, _ = ours.decoder.features(shift_right(target), ours.encoder(target.flip(0)), None)
        logits = ours.decoder.output_projection(features)
    torch.testing.assert_close(
        logits[real][:, target[real]], expected[real][:, their_target[real]], atol=1e-4, rtol=1e-4
    )


def test_the_logits_are_those_of_transformers(bart):
    assert_same_logits(bart)


@pytest.mark.skipif(not os.environ.get("S2P_BART"), reason="set S2P_BART to a published BART")
def test_the_logits_of_a_published_checkpoint(tmp_path):
    name = os.environ["S2P_BART"]
    prepare(PAIRS, PERSONAS, tmp_path, pretrained=name)
    assert_same_logits(
        SimpleNamespace(
            checkpoint=name,
            data=tmp_path,
            subwords=TableCodec.load(tmp_path, Manifest.load(tmp_path)).subwords,
            tokenizer=AutoTokenizer.from_pretrained(name),
            texts=ENGLISH_TEXTS,
        )
    )


def test_the_new_parts_begin_by_changing_next_to_nothing(bart):
    model, words = small_trainer(bart.data).model.eval(), bart.subwords.encode(bart.texts[0])
    source = torch.tensor([[CELL, words[0], VALUE, *words, EOS]])
    with torch.no_grad():
        z_per = model.encoder.persona_encoder(torch.tensor([words]), torch.tensor([[1, 30]]))
        memory = model.encoder.distil(source, z_per.mean)
        _, pointer = model.decoder.features(torch.tensor([[EOS, *words]]), memory, None)
    assert not z_per.mean.any()
    assert pointer[..., 0].exp().min() > 0.9  # the vocabulary's share


@settings(max_examples=150, derandomize=True, deadline=None)
@given(text=st.text() | st.text("aA 1#▁<>好靛\u3000\n"), cuts=st.sets(st.integers(0, 9)))
def test_any_text_survives_any_spans(english, chinese, lower_case, text, cuts):
    text += "McD's <cell> <0x41> [UNK] ##ing"
    edges = sorted(cuts)
    for subwords in (bart.subwords for bart in (english, chinese, lower_case)):
        ids, _ = subwords.encode_around(text, zip(edges[::2], edges[1::2], strict=False))
        assert subwords.decode(ids) == subwords.decode(subwords.encode(text)) == text
        assert min(ids) >= FIRST_PIECE


def test_a_corpus_in_lower_case_gets_the_embeddings_of_capitalized_words(lower_case):
    cased, subwords = lower_case.tokenizer.get_vocab(), lower_case.subwords
    original = load_file(lower_case.checkpoint / "model.safetensors")["model.shared.weight"]
    embeddings = torch.load(lower_case.data / PRETRAINED_FILE)["shared.weight"]
    names = [p[1:] for p in cased if p[0] == "Ġ" and len(p) > 5 and p[1:].istitle()]
    names = [name for name in names if name.isalpha() and f"Ġ{name.lower()}" not in cased]
    assert names
    for name in names:
        (id_,) = subwords.encode(name.lower())
        assert embeddings[id_].equal(original[cased[f"Ġ{name}"]])


def test_pieces_are_named_as_the_search_and_fairseq_expect(bart):
    pieces = bart.subwords.pieces
    assert len(set(pieces)) == len(pieces)
    assert all(piece.split() == [piece] for piece in pieces)
    assert min(bart.subwords.encode("A, b.")) >= FIRST_PIECE + BYTES
    assert "".join(pieces[id_] for id_ in bart.subwords.encode("a b")).endswith(f"a{SPACE}b")


def test_a_piece_that_the_corpus_lacks_is_dropped_and_spelled_out(english):
    assert len(english.tokenizer.tokenize(" zebra")) == 1
    assert len(english.subwords.encode("zebra")) > 1


def test_new_chinese_pieces_have_embeddings_of_their_own(chinese):
    embeddings = torch.load(chinese.data / PRETRAINED_FILE)["shared.weight"]
    assert len(embeddings.unique(dim=0)) == len(chinese.subwords)
    assert len(chinese.subwords.encode("靛")) == 1
    (capital,), (small,) = map(chinese.subwords.encode, "Qq")
    assert (embeddings - embeddings[capital]).norm(dim=1).argsort()[1] == small


def test_the_trained_model_needs_neither_the_checkpoint_nor_transformers(chinese, tmp_path):
    data, model = shutil.copytree(chinese.data, tmp_path / "data"), tmp_path / "model"
    flags = ["--max-update", "200", "--lr", "0.01"]
    s2p("train", data, "--out", model, "--preset", "tiny", "--", *flags)
    shutil.rmtree(data)
    assert not (model / PRETRAINED_FILE).exists()
    script = f"""
import sys
sys.modules["transformers"] = None
from fairseq_s2p import Writer
print(*Writer.load({str(model)!r}).write([{{"颜色": "靛色", "售价": "72元"}}]))
"""
    assert run(sys.executable, "-c", script).stdout == "这款mug杯子是靛色的，售价72元。\n"


def _another_kind(folder):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"model_type": "mbart"}))


def _without_a_weight(folder):
    weights = load_file(folder / "model.safetensors")
    del weights["model.decoder.layers.0.fc1.bias"]
    save_file(weights, folder / "model.safetensors", {"format": "pt"})


def _without_a_tokenizer(folder):
    for path in folder.iterdir():
        if path.name not in ("config.json", "model.safetensors"):
            path.unlink()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (shutil.rmtree, "not a folder"),
        (_another_kind, "not a BART"),
        (_without_a_weight, r"lacks weights, such as .*fc1"),
        (_without_a_tokenizer, "tokenizer"),
        (lambda folder: (folder / "model.safetensors").write_text("cut"), "cannot load"),
    ],
)
def test_a_bad_checkpoint_is_named_and_leaves_nothing_behind(english, tmp_path, spoil, message):
    spoil(shutil.copytree(english.checkpoint, tmp_path / "bart"))
    with pytest.raises(InputError, match=f"--pretrained .*bart: .*{message}"):
        prepare(PAIRS, PERSONAS, tmp_path / "data", pretrained=str(tmp_path / "bart"))
    assert {path.name for path in tmp_path.iterdir()} <= {"bart"}


def test_a_chinese_checkpoint_is_refused_for_english(chinese, tmp_path):
    with pytest.raises(InputError, match="these texts are not Chinese"):
        prepare(PAIRS, PERSONAS, tmp_path / "data", pretrained=str(chinese.checkpoint))


@pytest.mark.parametrize("preset", ["cpu", "paper"])
def test_a_short_run_warms_up_slowly_and_keeps_its_last_checkpoint(english, preset):
    flags = " ".join(
        training_flags(Manifest.load(english.data), preset, "s2p", ["--max-update=99"])
    )
    assert "--warmup-updates 70 " in flags
    assert "--best-checkpoint-metric num_updates --maximize-best-checkpoint-metric" in flags


def test_few_pairs_get_a_command_that_works(english, tmp_path):
    out = tmp_path / "my data"
    advice = s2p("prepare", "--train", PAIRS, "--personas", PERSONAS, "--out", out).stderr
    assert "pairs are few" in advice
    _, *command = shlex.split(advice.splitlines()[-1])
    command[command.index("facebook/bart-base")] = english.checkpoint
    assert "pairs are few" not in s2p(*command).stderr
    assert Manifest.load(out).pretrained.name == "bart"
