import pytest
import torch
from torch import tensor

from fairseq_s2p.data.profiles import attribute_codes
from fairseq_s2p.models.copying import Progress
from fairseq_s2p.models.cpu_training import ByteDropout
from fairseq_s2p.models.fused_encoder import Voice
from fairseq_s2p.models.layout import Layout
from fairseq_s2p.models.vocabulary import target_and_mean_log_probs
from fairseq_s2p.text.subwords import CELL, EOS, PAD, VALUE
from tests.support import batch, shaken, small_trainer

BART_OPTIONS = """--encoder-learned-pos --decoder-learned-pos --layernorm-embedding
    --no-scale-embedding --activation-fn gelu""".split()  # noqa: SIM905
# Field 10 11 has the value 20 20 21, and field 12 the value 22.
TABLE = tensor([[CELL, 10, 11, VALUE, 20, 20, 21, CELL, 12, VALUE, 22, EOS, PAD]])


@pytest.fixture(scope="module", params=[[], BART_OPTIONS], ids=["default", "bart"])
def trainer(sample_data, request):
    trainer = small_trainer(sample_data, *request.param)
    shaken(trainer.model).eval()
    return trainer


def test_layout_comes_from_the_tokens():
    layout = Layout.of(TABLE)
    assert layout.cell[0].tolist() == [1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3]
    assert layout.in_field[0].nonzero().flatten().tolist() == [1, 2, 8]
    assert layout.place[0].tolist() == [0, 0, 0, 0, 1, 2, 3, 0, 0, 0, 1, 0, 0]
    assert layout.places_left[0].tolist() == [0, 0, 0, 0, 3, 2, 1, 0, 0, 0, 1, 0, 0]


def test_progress_keeps_its_place_in_a_value_that_repeats_itself():
    layout = Layout.of(TABLE)
    progress = Progress.of(tensor([[EOS, 20, 20, 21, 30]]), layout)
    _, unbroken = progress.leading_to(layout)
    assert [step.nonzero().flatten().tolist() for step in unbroken[0]] == [[], [5], [6], [7], []]
    assert progress.said[0, :, 4].tolist() == [False, False, False, True, True]
    assert not progress.said[0, :, 10].any()


def test_scoring_steps_and_the_whole_distribution_agree(trainer):
    sample, model = batch(trainer, range(4)), trainer.model
    written, target = sample["net_input"]["prev_output_tokens"], sample["target"]
    with torch.no_grad():
        memory = model.encoder(sample["net_input"]["src_tokens"], voice=Voice(label=1))
        whole, _ = model.decoder(written, memory)
        state = {}
        steps = [
            model.decoder(written[:, : n + 1], memory, state)[0] for n in range(written.size(1))
        ]
        scores = model.decoder.score(written, target, memory).target
    real = target != PAD
    torch.testing.assert_close(whole.logsumexp(dim=2), torch.zeros(target.shape), atol=1e-5, rtol=0)
    torch.testing.assert_close(torch.cat(steps, dim=1)[real], whole[real], atol=1e-4, rtol=0)
    torch.testing.assert_close(whole.gather(2, target[..., None])[real][:, 0], scores)


def test_the_autoencoders_have_separate_encoders(trainer):
    text, persona = trainer.model.text_encoder, trainer.model.encoder.persona_encoder
    shared = {*text.parameters()} & {*persona.parameters()}
    assert shared == {trainer.model.decoder.embed_tokens.weight}


def test_sex_and_age_reach_the_persona_latent(trainer):
    profiles = [(None, None), ("female", None), ("male", None), ("female", 18), ("female", 60)]
    with torch.no_grad():
        latents = [
            trainer.model.encoder.z_per(Voice(tokens=[300, EOS], attributes=attribute_codes(*each)))
            for each in profiles
        ]
    assert torch.pdist(torch.stack(latents)).min() > 1e-3


def test_strength_runs_from_the_plain_prior_to_the_personas(trainer):
    encoder = trainer.model.encoder
    assert torch.equal(encoder.z_per(Voice(label=2, strength=0.0)), encoder.priors[0])
    assert torch.equal(encoder.z_per(Voice(label=2, strength=1.0)), encoder.priors[2])


def test_fairseqs_options_are_obeyed(sample_data):
    model = small_trainer(sample_data, "--encoder-layers", "3", "--decoder-layers", "2").model
    assert [len(part.layers) for part in (model.encoder, model.decoder, model.text_encoder)] == [
        3,
        2,
        1,
    ]


@pytest.mark.parametrize("rows", [0, 1, 700])
def test_the_blocked_softmax_equals_torchs_with_its_gradients(rows):
    torch.manual_seed(0)
    x, weight = torch.randn(rows, 8, requires_grad=True), torch.randn(4000, 8, requires_grad=True)
    target, mix = torch.randint(4000, (rows,)), torch.randn(2, rows)
    log_probs = (x @ weight.T).log_softmax(dim=1)
    expected = torch.stack([log_probs.gather(1, target[:, None])[:, 0], log_probs.mean(dim=1)])
    found = torch.stack(target_and_mean_log_probs(x, weight, target))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)
    gradients = [torch.autograd.grad((each * mix).sum(), [x, weight]) for each in (found, expected)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=0)


def test_byte_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropout, ones = ByteDropout(0.25), torch.ones(301, 333)
    dropped = dropout(ones)
    assert (dropped == 0).float().mean() == pytest.approx(0.25, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
    assert torch.equal(dropout.eval()(ones), ones)
