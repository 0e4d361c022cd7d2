import copy

import pytest
import torch

from fairseq_s2p.criterions.s2p_cpd import TERMS
from tests.support import batch, shaken, small_trainer, weights

ROWS = range(12)


@pytest.fixture
def trainer(sample_data):
    trainer = small_trainer(sample_data)
    shaken(trainer.model).set_num_updates(2)
    shaken(trainer.model)
    return trainer


def test_the_loss_is_the_sum_of_five_logged_terms(trainer):
    loss, sample_size, log = trainer.criterion(trainer.model, batch(trainer, ROWS))
    assert list(TERMS) == ["s2s", "ae_y", "ae_u", "kl", "style"]
    assert all(log[term] > 0 for term in TERMS)
    assert loss.item() == pytest.approx(sum(log[term].item() for term in TERMS))
    assert sample_size == log["ntokens"]


def test_each_term_is_a_sum_over_rows(trainer):
    whole = trainer.criterion(trainer.model, batch(trainer, ROWS))[2]
    alone = [trainer.criterion(trainer.model, batch(trainer, [row]))[2] for row in ROWS]
    assert {log["posterior_rows"] for log in alone} == {0, 1}
    for term in TERMS:
        assert whole[term].item() == pytest.approx(sum(log[term].item() for log in alone), rel=1e-4)


@pytest.mark.parametrize(
    ("term", "modules"),
    [
        ("s2s", ["encoder.layers", "encoder.persona_encoder", "text_encoder.layers", "decoder"]),
        ("ae_y", ["encoder.persona_encoder", "text_encoder.layers", "decoder"]),
        ("ae_u", ["encoder.persona_encoder", "text_encoder.layers", "decoder"]),
        ("kl", ["encoder.persona_encoder", "text_encoder.layers"]),
        (
            "style",
            ["encoder.layers", "encoder.persona_encoder", "text_encoder.layers", "discriminators"],
        ),
    ],
)
def test_each_term_trains_its_modules_and_no_others(trainer, term, modules):
    trainer.criterion.weights = {name: float(name == term) for name in TERMS}
    trainer.criterion(trainer.model, batch(trainer, ROWS))[0].backward()
    candidates = ["encoder.layers", "encoder.persona_encoder", "text_encoder.layers", "decoder"]
    reached = [
        module
        for module in [*candidates, "discriminators"]
        if any(
            name.startswith(module) and weight.grad is not None and weight.grad.any()
            for name, weight in trainer.model.named_parameters()
        )
    ]
    assert reached == modules


@pytest.mark.parametrize("share", ["0", "0.5"])
def test_every_trained_weight_gets_a_gradient_even_with_no_posterior_row(sample_data, share):
    trainer = small_trainer(sample_data, "--posterior-share", share)
    trainer.criterion(trainer.model, batch(trainer, ROWS))[0].backward()
    named = trainer.model.named_parameters()
    assert [name for name, weight in named if weight.requires_grad and weight.grad is None] == []


def test_the_baseline_is_the_pretrained_discriminator_and_then_never_changes(sample_data, tmp_path):
    trainer = small_trainer(sample_data, "--weight-decay", "0.1")
    discriminators = trainer.model.discriminators
    untrained = copy.deepcopy(discriminators.target.state_dict())
    for update in range(6):
        if update == 2:
            pretrained = copy.deepcopy(discriminators.target.state_dict())
        trainer.train_step([batch(trainer, ROWS)])
    trainer.consolidate_optimizer()
    trainer.save_checkpoint(str(tmp_path / "last.pt"), {})
    saved = weights(tmp_path / "last.pt")
    for name, weight in pretrained.items():
        assert torch.equal(saved[f"discriminators.baseline.{name}"], weight)
        assert not torch.equal(saved[f"discriminators.target.{name}"], weight)
        assert not torch.equal(untrained[name], weight)


def test_update_freq_matches_one_large_batch(sample_data):
    together, apart = (small_trainer(sample_data, "--adam-eps", "1e-3") for _ in range(2))
    for _ in range(4):
        together.train_step([batch(together, ROWS)])
        apart.train_step([batch(apart, ROWS[:3]), batch(apart, ROWS[3:])])
    torch.testing.assert_close(
        together.model.state_dict(), apart.model.state_dict(), atol=1e-4, rtol=0
    )


@pytest.mark.parametrize(
    "flags",
    [["--autocast"], ["--bf16"], ["--fp16", "--fp16-init-scale=4", "--fp16-no-flatten-grads"]],
)
def test_half_precision_follows_single_precision(sample_data, flags):
    """--fp16 runs on the GPU if there is one."""
    single, half = small_trainer(sample_data), small_trainer(sample_data, *flags)
    for _ in range(4):
        expected, logged = (each.train_step([batch(each, ROWS)]) for each in (single, half))
        for term in TERMS:
            assert logged[term] == pytest.approx(expected[term], rel=0.05, abs=0.02)
