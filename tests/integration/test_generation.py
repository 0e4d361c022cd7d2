"""s2p generate, Writer and fairseq's three commands, which must agree."""

import json
import shutil
from types import SimpleNamespace

import pytest
from fairseq.sequence_generator import SequenceGenerator

from fairseq_s2p import InputError, Writer
from fairseq_s2p.criterions.s2p_cpd import S2PCriterion, S2PCriterionConfig
from fairseq_s2p.data.binarize import pair_row
from fairseq_s2p.data.splits import collate, pad_rows
from fairseq_s2p.decoding import batches
from fairseq_s2p.decoding import generator as generator_module
from fairseq_s2p.decoding.fact_search import Effort, FactSearch
from fairseq_s2p.decoding.voicing import VoiceRequest
from fairseq_s2p.tables.readers import read_pairs
from fairseq_s2p.text.subwords import BOS, FIRST_PIECE, UNK
from tests.support import fairseq, json_lines, logged_texts, refusal, s2p, write_json_lines

MUG = {"name": "Ro", "kind": "mug", "colour": "red"}


@pytest.fixture(scope="module")
def pairs(sample_data):
    return list(read_pairs(sample_data.parent / "test.jsonl"))


@pytest.fixture(scope="module")
def checkpoint(sample_model):
    return ["--path", sample_model / "checkpoint_best.pt", "--cpu"]


@pytest.mark.parametrize("rows", [1, 7, 20])
def test_n_rows_give_n_texts_in_order(sample_model, tmp_path, rows):
    tables = [{"name": f"Ro{'lo' * (row % 3)} {row}", "kind": "mug"} for row in range(rows)]
    result = s2p("generate", sample_model, write_json_lines(tmp_path / "tables.jsonl", tables))
    outputs = json_lines(result.stdout)
    assert [(output["id"], dict(output["table"])) for output in outputs] == list(enumerate(tables))
    assert all(
        table["name"] in output["text"] for table, output in zip(tables, outputs, strict=True)
    )
    assert list(outputs[0]) == ["id", "table", "persona", "text", "missing", "invented"]
    assert result.stderr == f"{rows} texts; 0 with a missing or invented fact\n"


def test_fairseq_generate_gives_the_writers_texts_in_order(sample_data, checkpoint, writer, pairs):
    log = fairseq("generate", sample_data, *checkpoint, "--persona", "gamer").stdout
    assert logged_texts(log) == list(enumerate(writer.write(pairs, "gamer")))
    assert "| persona: gamer\n" in log  # s2p evaluate reads it from there


def test_fairseq_interactive_needs_only_the_model(sample_model, checkpoint, writer, pairs):
    lines = "".join(json.dumps(dict(pair.table)) + "\n" for pair in pairs[:7])
    profile = ["--persona-text", "Aye, 'tis cold, lad.", "--sex", "male", "--age", "60"]
    log = fairseq(
        "interactive", sample_model, *checkpoint, *profile, "--buffer-size=7", input=lines
    )
    texts = writer.write(pairs[:7], persona_text="Aye, 'tis cold, lad.", sex="male", age=60)
    assert logged_texts(log.stdout) == list(enumerate(texts))
    assert texts != writer.write(pairs[:7])


def test_fairseq_validate_repeats_trainings_validation(sample_data, sample_model, checkpoint):
    log = fairseq(
        "validate", sample_data, *checkpoint, "--batch-size=7", "--log-format=json"
    ).stdout
    scores = json.loads(log.rpartition("| valid | ")[2])
    trained = (sample_model / "train.log").read_text(encoding="utf-8")
    assert f'"valid_bleu": "{scores["valid_bleu"]}"' in trained


def test_without_the_fact_search_the_texts_are_stock_fairseqs(sample_model, pairs):
    writer = Writer.load(sample_model, device="cpu", fact_search=False)
    task, model = writer._task, writer._model
    task.cfg.fairseq_lenpen = True
    tokens = pad_rows([task.codec.encode(task.codec.arrange(pair.table)) for pair in pairs])
    stock = SequenceGenerator([model], task.dictionary, beam_size=5)
    stock.token_indices_to_suppress = [BOS, *range(UNK, FIRST_PIECE)]
    found = stock.generate([model], {"net_input": {"src_tokens": tokens}})
    assert writer.write(pairs) == [
        task.codec.subwords.decode(row[0]["tokens"].tolist()) for row in found
    ]


@pytest.mark.parametrize("persona", [None, "all"])
def test_neither_ending_early_nor_smaller_batches_change_a_text(
    writer, pairs, persona, monkeypatch
):
    usual = writer.write(pairs, persona)
    monkeypatch.setattr(generator_module, "FREE_TOKENS", 10**9)
    monkeypatch.setattr(batches, "CPU_BATCH", 40_000)
    assert writer.write(pairs, persona) == usual


def test_scores_have_the_papers_length_penalty(writer, pairs):
    task, model = writer._task, writer._model
    tokens = pad_rows([task.codec.encode(task.codec.arrange(pairs[0].table))])
    generator = task.build_generator([model], SimpleNamespace())
    [found] = task.inference_step(generator, [model], {"net_input": {"src_tokens": tokens}})
    for each in found:
        penalty = ((5 + len(each["tokens"])) / 6) ** 0.4
        assert each["score"] == pytest.approx(each["positional_scores"].sum() / penalty)
    assert generator.beam_size == 5


@pytest.mark.parametrize("search", [{"sampling": True, "nbest": 5}, {"diverse_beam_groups": 5}])
def test_fairseqs_other_strategies_keep_the_facts(writer, pairs, search):
    task, model = writer._task, writer._model
    tokens = pad_rows([task.codec.encode(task.codec.arrange(pair.table)) for pair in pairs[:5]])
    generator = task.build_generator([model], SimpleNamespace(**search))
    found = task.inference_step(generator, [model], {"net_input": {"src_tokens": tokens}})
    assert [row[0]["gaps"] for row in found] == [0] * 5


def test_samples_depend_on_the_seed_and_the_row_alone(writer, pairs):
    task, model = writer._task, writer._model
    generator = task.build_generator([model], SimpleNamespace(sampling=True, beam=2))

    def sampled(rows, seed):
        tokens = pad_rows([task.codec.encode(task.codec.arrange(pair.table)) for pair in rows])
        sample, request = {"net_input": {"src_tokens": tokens}}, VoiceRequest(seed=seed)
        found = task.inference_step(generator, [model], sample, request=request)
        return [row[0]["text"] for row in found]

    together = sampled(pairs[:6], 1)
    assert sampled(pairs[5:2:-1], 1) == together[:2:-1]
    assert sampled(pairs[:6], 2) != together


def test_scoring_a_reference_gives_the_validation_loss(writer, pairs):
    task, model = writer._task, writer._model
    row = pair_row(task.codec, pairs[0].table, pairs[0].text)
    sample = collate([0], [row["table"]], [row["text"]]) | {"split": "valid"}
    scorer = task.build_generator([model], SimpleNamespace(score_reference=True))
    [[found]] = task.inference_step(scorer, [model], sample)
    _, _, log = S2PCriterion(S2PCriterionConfig(), task)(model, sample)
    assert -found["positional_scores"].sum().item() == pytest.approx(
        log["nll_loss"].item(), abs=1e-3
    )


def test_neither_batch_nor_order_changes_a_text(writer, pairs):
    together = writer.write(pairs[:8], "sailor")
    assert [writer.write([pair], "sailor")[0] for pair in pairs[:8]] == together
    assert writer.write(pairs[7::-1], "sailor") == together[::-1]
    assert writer.write(pairs[:8], "sailor", seed=2) != together


def test_all_personas_and_nbest_come_by_row_then_persona(writer):
    outputs = list(writer.outputs([MUG, MUG | {"name": "Lu"}], "all", nbest=3))
    expected = [(row, name) for row in (0, 1) for name in writer.personas for _ in range(3)]
    assert [(output.id, output.persona) for output in outputs] == expected
    assert len({output.text for output in outputs}) == len(outputs)
    assert outputs[0].text == writer.write([MUG], writer.personas[0])[0]


@pytest.mark.parametrize(
    ("nbest", "expected"),
    [
        (1, [(Effort.QUICK, 2), (Effort.STRICT, 1), (Effort.PATIENT, 1)]),
        (3, [(Effort.PATIENT, 2), (Effort.STRICT, 1)]),
    ],
)
def test_only_a_row_with_a_gap_gets_every_search(writer, monkeypatch, nbest, expected):
    searches, begin = [], FactSearch.begin

    def note(self, source, tables, max_len, effort, ban):
        searches.append((effort, len(tables)))
        begin(self, source, tables, max_len, effort, ban)

    monkeypatch.setattr(FactSearch, "begin", note)
    writer.write([MUG, MUG | {"colour": "blue"}], ban=["blue"], nbest=nbest)
    assert searches == expected


def test_an_unknown_field_is_reported_and_missing(writer, caplog):
    [output] = writer.outputs([MUG | {"colours": "mauve"}])
    assert output.missing == [("colours", "mauve")]
    assert "no field 'colours' (the nearest is 'colour')" in caplog.text


@pytest.mark.parametrize("precision", ["bf16", "int8"])
def test_reduced_precision_keeps_the_facts(sample_model, pairs, precision):
    outputs = list(Writer.load(sample_model, precision=precision, device="cpu").outputs(pairs))
    assert [output for output in outputs if output.missing or output.invented] == []


def test_a_moved_model_generates(sample_model, writer, tmp_path):
    moved = shutil.copytree(sample_model, tmp_path / "else where")
    assert Writer.load(moved, device="cpu").write([MUG], "gamer") == writer.write([MUG], "gamer")


@pytest.mark.parametrize(
    ("tables", "options", "message"),
    [
        ([MUG], {"persona": "pirate"}, "'pirate'; this model has: sailor, gamer, professor"),
        ([MUG], {"strength": 2}, "from 0 to 1"),
        ([MUG], {"age": 9}, "--persona-text"),
        ([MUG, {}], {}, "table 1: the table has no cells"),
        ([{"size": "9"}], {}, "table 0: the model knows none"),
        ([{"name": "x y " * 2000}], {}, "table 0: .* the limit is 900"),
        (MUG, {}, "a list of tables"),
    ],
)
def test_the_writer_names_a_mistake(writer, tables, options, message):
    with pytest.raises(InputError, match=message):
        writer.write(tables, **options)


def test_commands_name_a_mistake_without_a_traceback(
    sample_data, sample_model, checkpoint, tmp_path
):
    tables, out = write_json_lines(tmp_path / "tables.jsonl", [MUG]), tmp_path / "out.jsonl"
    for result in [
        s2p("generate", sample_model, tables, "--persona", "pirate", "--out", out, check=False),
        fairseq("generate", sample_data, *checkpoint, "--persona", "pirate", check=False),
    ]:
        assert "this model has: sailor, gamer, professor" in refusal(result)
    result = fairseq("interactive", sample_model, *checkpoint, input="{}\n", check=False)
    assert "line 1: the table has no cells" in refusal(result)
    tables.write_text('\n{"name": \n')
    result = s2p("generate", sample_model, tables, "--out", out, check=False)
    assert "tables.jsonl, line 2: not valid JSON" in refusal(result)
    assert "no.csv: No such file" in refusal(s2p("generate", sample_model, "no.csv", check=False))
    assert list(tmp_path.iterdir()) == [tables]
