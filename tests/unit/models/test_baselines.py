import copy
import functools

import pytest
import torch
from fairseq import options, tasks
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.trainer import Trainer

import fairseq_s2p.plugin  # noqa: F401
from fairseq_s2p import InputError, Writer
from fairseq_s2p.data.manifest import Manifest
from fairseq_s2p.data.splits import pad_rows, shift_right
from fairseq_s2p.models.baselines.exemplars import masked
from fairseq_s2p.models.baselines.recurrent import Recurrence
from fairseq_s2p.models.baselines.seeded_voice import SeededVoice
from fairseq_s2p.models.copying import Progress
from fairseq_s2p.models.layout import Layout
from fairseq_s2p.tables.readers import read_pairs
from fairseq_s2p.tables.records import as_table
from fairseq_s2p.text.subwords import CELL, EOS, HABIT, PAD, VALUE
from fairseq_s2p.training.flags import training_flags
from tests.support import PLUGIN, SAMPLE, batch, small_trainer

BASELINES = ["s2sa-copy", "trans-copy", "phvm", "sty-im"]
UPDATES = {"s2sa-copy": 200, "trans-copy": 300, "phvm": 250, "sty-im": 300}
UNSEEN = [pair.table for pair in read_pairs(SAMPLE / "tables.jsonl")]


def new_trainer(data, system, *own):
    """The tiny preset. It runs on the GPU if there is one."""
    flags = training_flags(Manifest.load(data), "tiny", system, own)
    flags = [flag for flag in flags if flag not in ("--autocast", "--fp16") or flag in own]
    command = [str(data), *PLUGIN, *flags, "--distributed-world-size", "1", "--bleu-tables", "0"]
    cfg = convert_namespace_to_omegaconf(
        options.parse_args_and_arch(options.get_training_parser(), command)
    )
    torch.manual_seed(0)
    task = tasks.setup_task(cfg.task)
    trainer = Trainer(cfg, task, task.build_model(cfg.model), task.build_criterion(cfg.criterion))
    task.load_dataset("train")
    return trainer


@pytest.fixture(scope="module")
def trained(sample_data):
    @functools.cache
    def train(system):
        trainer = new_trainer(sample_data, system, "--cpu", "--max-update", str(UPDATES[system]))
        dataset, rng = trainer.task.dataset("train"), torch.Generator().manual_seed(0)
        trainer.lr_step_update()
        for update in range(UPDATES[system]):
            dataset.set_epoch(1 + update)
            rows = torch.randint(len(dataset), (16,), generator=rng).tolist()
            trainer.train_step([batch(trainer, rows)])
        trainer.model.eval()
        return trainer

    return train


def sources(trainer, tables):
    codec = trainer.task.codec
    return pad_rows([codec.encode(codec.arrange(table)) for table in tables])


@pytest.mark.parametrize("system", BASELINES)
def test_it_learns_to_state_tables_that_it_never_saw(trained, system):
    trainer = trained(system)
    outputs = list(Writer(trainer.task, trainer.model).outputs(UNSEEN))
    assert sum(dict(output.table)["name"] in output.text for output in outputs) >= len(UNSEEN) - 1
    assert sum(len(output.missing) for output in outputs) <= 0.35 * sum(map(len, UNSEEN))


@pytest.mark.parametrize("system", BASELINES)
def test_a_text_does_not_depend_on_its_batch(trained, system):
    writer = Writer(trained(system).task, trained(system).model)
    alone = [writer.write([table], "sailor")[0] for table in UNSEEN]
    assert writer.write(UNSEEN, "sailor") == alone


@pytest.mark.parametrize("system", BASELINES)
def test_each_term_is_a_sum_over_rows_and_every_weight_is_trained(sample_data, system):
    trainer = new_trainer(sample_data, system, "--cpu")
    trainer.model.set_num_updates(10_000)
    loss, _, whole = trainer.criterion(trainer.model, batch(trainer, range(6)))
    alone = [trainer.criterion(trainer.model, batch(trainer, [row]))[2] for row in range(6)]
    for term in trainer.criterion.logged:
        assert 0 < whole[term].item() == pytest.approx(sum(x[term].item() for x in alone), rel=1e-3)
    loss.backward()
    assert [name for name, weight in trainer.model.named_parameters() if weight.grad is None] == []


@pytest.mark.parametrize("system", BASELINES)
@pytest.mark.parametrize(
    "flags",
    [["--autocast"], ["--bf16"], ["--fp16", "--fp16-init-scale=1", "--fp16-no-flatten-grads"]],
    ids=lambda flags: flags[0],
)
def test_half_precision_follows_single_precision(sample_data, system, flags):
    single, half = (new_trainer(sample_data, system, *own) for own in ([], flags))
    for _ in range(2):
        expected, logged = (each.train_step([batch(each, range(4))]) for each in (single, half))
        assert logged["loss"] == pytest.approx(expected["loss"], rel=0.05)
    assert Writer(half.task, half.model.eval()).write(UNSEEN[:1])


@pytest.mark.parametrize("system", ["s2sa-copy", "trans-copy", "sty-im"])
def test_decoding_step_by_step_gives_the_scores_of_training(trained, system):
    model, sample = trained(system).model, batch(trained(system), range(4))
    written, target = sample["net_input"]["prev_output_tokens"], sample["target"]
    with torch.no_grad():
        memory, state = model.encoder(sample["net_input"]["src_tokens"]), {}
        ends = range(1, 1 + written.size(1))
        steps = torch.cat([model.decoder(written[:, :end], memory, state)[0] for end in ends], 1)
        scores = model.decoder.score(written, target, memory).target
    found = steps.gather(2, target[..., None])[target != PAD][:, 0]
    torch.testing.assert_close(found, scores, atol=1e-3, rtol=0)


@torch.no_grad()
def test_phvm_decodes_step_by_step_as_it_trains_with_all_sentences_at_once(trained):
    model, sample = trained("phvm").model, batch(trained("phvm"), range(6))
    written, real = sample["net_input"]["prev_output_tokens"], sample["target"] != PAD
    table, cells = model.encoder.read_cells(sample["net_input"]["src_tokens"])
    noise = sample["noise"]
    memory = model.encoder.brief(table, cells, sample["groups"], noise[:, 0], noise)
    number, z = model.decoder.sentence_numbers(written, memory), memory.noise
    assert number.max() >= 2
    for _ in range(z.size(1) + 1):  # each round settles one more sentence's draw from its prior
        expected, _, _, prior = model.decoder.given_latents(written, number, memory, z)
        z = prior.sample(memory.noise)
    found, _ = model.decoder.features(written, memory, None)
    torch.testing.assert_close(found[real], expected[real], atol=1e-3, rtol=0)


def test_a_training_plan_has_the_cells_of_each_sentence(trained):
    trainer = trained("phvm")
    table = {"name": "Ro", "kind": "mug", "price": "£3.50", "dishwasher safe": "no"}
    text = "The Ro is a mug. Look! It costs £3.50 and is not dishwasher safe."
    codec, source = trainer.task.codec, sources(trainer, [as_table(table)])
    fields = [*(cell.field for cell in codec.decode(source[0].tolist())[0]), "nothing"]
    (groups,) = trainer.model.read_plans(source, pad_rows([[*codec.subwords.encode(text), EOS]]))
    assert [{fields[cell] for cell in group.nonzero()} for group in groups][::2] == [
        {"name", "kind"},
        {"price", "dishwasher safe"},
    ]
    assert groups[1].nonzero().tolist() == [[fields.index("nothing")]]


@torch.no_grad()
def test_phvms_plans_cover_the_table_and_vary_with_its_latent(trained):
    source = sources(trained("phvm"), UNSEEN)
    encoder = trained("phvm").model.encoder
    plans = [encoder(source, voice=SeededVoice(seed=seed)).groups for seed in range(8)]
    covered = [
        plan[row, :, : len(table)].any(dim=0).float().mean()
        for plan in plans
        for row, table in enumerate(UNSEEN)
    ]
    assert torch.stack(covered).mean() > 0.9
    distinct = [{str(plan[row].nonzero().tolist()) for plan in plans} for row in range(len(UNSEEN))]
    assert sum(len(found) > 1 for found in distinct) >= 3
    assert torch.equal(encoder(source, voice=SeededVoice(seed=0)).groups, plans[0])


def test_phvm_writes_one_sentence_for_each_group(trained):
    task, model = trained("phvm").task, trained("phvm").model
    source = sources(trained("phvm"), UNSEEN)
    texts = [[*task.codec.subwords.encode(text), EOS] for text in Writer(task, model).write(UNSEEN)]
    numbers = model.decoder.split(shift_right(pad_rows(texts)), Layout.of(source))
    assert torch.equal(numbers[:, -1], model.encoder(source).groups.any(dim=2).sum(dim=1))


def test_phvms_kl_terms_are_annealed(sample_data):
    trainer = new_trainer(sample_data, "phvm", "--cpu", "--kl-anneal-updates", "100")
    shares = []
    for updates in (0, 49, 500):
        trainer.model.set_num_updates(updates)
        loss, _, log = trainer.criterion(trainer.model, batch(trainer, range(4)))
        rest = sum(log[term] for term in ("s2s", "bow", "plan", "stop"))
        shares.append(((loss - rest) / (log["kl_plan"] + log["kl_sentence"])).item())
    assert shares == pytest.approx([0.01, 0.5, 1], abs=0.005)


def test_sty_im_follows_its_exemplar(trained, monkeypatch):
    task, model = trained("sty-im").task, trained("sty-im").model
    dataset, decode = task.dataset("train"), task.codec.subwords.decode
    table = UNSEEN[0]
    fields = model.encoder.bank.field_sets(sources(trained("sty-im"), [table])[0].tolist())
    rows = [row for row in range(len(dataset)) if dataset.fields[row] == fields]
    for opening in ("This is the", "For ", "The "):
        exemplar = next(e for e in map(dataset.exemplar, rows) if decode(e).startswith(opening))
        monkeypatch.setattr(model.encoder.bank, "retrieve", lambda *_, e=exemplar: pad_rows([e]))
        (text,) = Writer(task, model).write([table])
        assert text.startswith(opening)
        assert dict(table)["name"] in text


def test_sty_im_borrows_from_a_personas_sentence_and_keeps_the_table(trained):
    trainer = trained("sty-im")
    writer = Writer(trainer.task, trainer.model)
    for opening, rest in [("Aye,", "the tide has turned."), ("Indeed,", "the point is moot.")]:
        texts = writer.write(UNSEEN, persona_text=f"{opening} {rest}")
        assert sum(text.startswith(opening) for text in texts) >= 4
        assert sum(dict(t)["name"] in text for t, text in zip(UNSEEN, texts, strict=True)) >= 4


def test_exemplars_are_other_training_texts_or_the_personas_sentences(trained):
    dataset, bank = trained("sty-im").task.dataset("train"), trained("sty-im").model.encoder.bank
    rows = [dataset.pairs.row(row) for row in range(len(dataset))]
    own = sum(dataset[row][1].exemplar == dataset.exemplar(row) for row in range(100))
    assert own <= 2  # another pair may have the same wording
    tables = [table for table, _, _ in rows[:20]]
    fields_of = {}
    for row, (table, _, _) in enumerate(rows):
        fields_of.setdefault(tuple(dataset.exemplar(row)), []).append(bank.field_sets(table))
    for table, found in zip(tables, bank.retrieve(tables, SeededVoice()), strict=True):
        assert bank.field_sets(table) in fields_of[tuple(found[found != PAD].tolist())]
    sentences = [tokens for tokens, _ in dataset.pool.spread(2, 10_000)]
    for found in bank.retrieve(tables, SeededVoice(label=2)):
        assert found[found != PAD].tolist() in sentences


def test_an_exemplar_has_field_names_in_place_of_facts(trained):
    codec = trained("sty-im").task.codec
    table = as_table({"name": "Ro", "kind": "mug", "dishwasher safe": "no"})
    text = codec.subwords.encode("The Ro is a mug. It cannot go in the dishwasher.")
    found = codec.subwords.decode(masked(codec, codec.encode(table), text))
    assert found.startswith("The name is a kind. It ")
    assert "dishwasher safe" in found
    assert "go in" not in found


def test_retrieval_tells_yes_from_no_but_not_one_value_from_another(trained):
    tables = [("Ro", "no"), ("Lu", "no"), ("Ro", "yes")]
    tables = [as_table({"name": name, "dishwasher safe": safe}) for name, safe in tables]
    field_sets, codec = (
        trained("sty-im").model.encoder.bank.field_sets,
        trained("sty-im").task.codec,
    )
    first, renamed, affirmed = (field_sets(codec.encode(table)) for table in tables)
    assert first == renamed != affirmed


def test_runs_are_those_of_a_plain_loop_whole_or_in_parts():
    rng = torch.Generator().manual_seed(0)
    value = torch.randint(20, 22, (3, 19), generator=rng)
    layout = Layout.of(torch.cat([torch.tensor([[CELL, 10, VALUE]] * 3), value], dim=1))
    written = torch.cat([value[:, 4:9], value, value[:, 2:]], dim=1)
    expected, run = [], torch.zeros_like(layout.tokens)
    for token in written.T:
        run = (layout.tokens == token[:, None]) * (1 + run.roll(1, dims=1))
        expected.append(run)
    expected = torch.stack(expected, dim=1).short()
    assert torch.equal(Progress.of(written, layout).run, expected)
    before = Progress.of(written[:, :12], layout)
    assert torch.equal(Progress.of(written[:, 12:], layout, before).run, expected[:, 12:])


def test_an_architecture_implies_its_system_and_needs_its_criterion(sample_data):
    trainer = small_trainer(sample_data, "--system", "s2p-paper")
    cfg = copy.deepcopy(new_trainer(sample_data, "phvm", "--cpu").cfg)
    with pytest.raises(InputError, match="needs --arch s2p_cpd, not phvm"):
        trainer.task.build_model(cfg.model)
    task = small_trainer(sample_data).task
    task.build_model(cfg.model)
    assert task.system_name == "phvm"
    with pytest.raises(InputError, match="needs --criterion phvm"):
        task.build_criterion(trainer.cfg.criterion)


def test_each_ablation_lacks_its_part(sample_data):
    def parts(system):
        trainer = small_trainer(sample_data, "--system", system, "--posterior-share", "1")
        sample, decoder = batch(trainer, range(24)), trainer.model.decoder
        loss, _, log = trainer.criterion(trainer.model, sample)
        loss.backward()
        found = {
            "habits": (sample["net_input"]["src_tokens"] == HABIT).any(),
            "swapping": trainer.task.dataset("train").swapper.rate > 0,
            "checklist": decoder.checklist is not None,
            "copying": decoder.pointer is not None,
            "discriminator": trainer.model.discriminators.target[0].weight.grad.any(),
            "distillation": log["posterior_rows"] > 0,
        }
        return {name for name, present in found.items() if present}

    whole = parts("s2p")
    assert len(whole) == 6
    for part in ("habits", "swapping", "checklist", "discriminator"):
        assert whole - parts(f"s2p-no-{part}") == {part}
    assert whole - parts("s2p-no-copying") == {"copying", "swapping"}
    assert whole - parts("s2p-no-persona") == {"distillation", "habits"}


@pytest.mark.parametrize(("system", "differs"), [("s2p-paper", True), ("s2p-no-persona", False)])
@torch.no_grad()
def test_without_distillation_no_persona_reaches_the_decoder(sample_data, system, differs):
    trainer = small_trainer(sample_data, "--system", system)
    model, given = trainer.model.eval(), batch(trainer, range(2))["net_input"]
    for tensor in (*model.parameters(), model.encoder.priors):
        tensor.add_(0.1 * torch.randn_like(tensor))
    first, second = (model(**given, voice=SeededVoice(label))[0] for label in (1, 2))
    assert torch.equal(first, second) != differs


@pytest.mark.parametrize("rows", [48, 73, 101])
def test_an_lstm_over_groups_of_rows_gives_the_whole_batchs_states(rows):
    torch.manual_seed(rows)
    recurrence, x = Recurrence(6, 4), torch.randn(rows, 12, 6)
    present = torch.arange(12) < torch.randint(1, 13, (rows, 1))
    torch.testing.assert_close(
        recurrence.over_batch(x, present)[present], recurrence(x)[0][present]
    )
