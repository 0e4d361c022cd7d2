"""The search's fast step gives what the training pass gives."""

import pytest
import torch
from fairseq.search import BeamSearch

from fairseq_s2p.decoding.beam import BlockBeamSearch
from fairseq_s2p.models import attention, stepping
from fairseq_s2p.models.products import make_packable, set_precision
from fairseq_s2p.text.subwords import EOS
from tests.support import batch, shaken, small_trainer


@pytest.mark.parametrize("beam", [1, 3])
@pytest.mark.parametrize(
    "flags", [[], ["--encoder-normalize-before", "--decoder-normalize-before"]]
)
def test_steps_match_the_whole_pass_as_beams_cross_and_rows_end(
    sample_data, flags, beam, monkeypatch
):
    monkeypatch.setattr(stepping, "FIRST_SLOTS", 4)
    monkeypatch.setattr(attention, "MAX_THREADS", torch.get_num_threads() if flags else 0)
    trainer = small_trainer(sample_data, *flags)
    model = shaken(trainer.model).eval().cpu()
    source = batch(trainer, range(6))["net_input"]["src_tokens"]
    order = torch.arange(6).repeat_interleave(beam)
    with torch.no_grad():
        memory, state = model.encoder.reorder_encoder_out(model.encoder(source), order), {}
    source, written = source[order], torch.full((len(order), 1), EOS)
    for step in range(70):
        with torch.no_grad():
            stepped = model.decoder(written, memory, state)[0][:, -1]
        if step % 10 in (0, 9):  # with gradients on, fairseq's own layers run
            torch.testing.assert_close(
                stepped, model(source, None, written)[0][:, -1], atol=1e-4, rtol=0
            )
        rows = torch.arange(len(written) // beam)
        if step in (5, 20, 21):
            rows = rows[torch.randperm(len(rows))[1 + (step == 5) :].sort().values]
        # Now and then every beam goes its own way, so that the slots run out.
        parents = torch.arange(beam) if 25 < step < 50 else torch.randint(beam, (len(rows), beam))
        order = (rows[:, None] * beam + parents).flatten()
        model.decoder.reorder_incremental_state_scripting(state, order)
        source, memory = source[order], model.encoder.reorder_encoder_out(memory, order)
        copied = source.gather(1, torch.randint(12, (len(order), 1)))
        written = torch.cat([written[order], copied], dim=1)


@pytest.mark.parametrize("stored", [torch.float32, torch.bfloat16])
def test_the_loops_attend_as_torch_does(stored, monkeypatch):
    torch.manual_seed(0)
    queries, (keys, values) = torch.randn(4, 3, 16), torch.randn(2, 4, 40, 16).to(stored)
    visible = (torch.rand(4, 3, 24) < 0.2).scatter_(2, torch.randint(24, (4, 3, 1)), True)
    monkeypatch.setattr(attention, "MAX_THREADS", torch.get_num_threads())
    ours = attention.attend(queries, keys, values, visible, heads=2)
    monkeypatch.setattr(attention, "MAX_THREADS", 0)
    torch.testing.assert_close(
        ours, attention.attend(queries, keys.float(), values.float(), visible, heads=2)
    )


@pytest.mark.parametrize("vocabulary", [30, 640, 701])
def test_the_blocked_beam_step_is_fairseqs(vocabulary):
    torch.manual_seed(0)
    search = [object.__new__(kind) for kind in (BeamSearch, BlockBeamSearch)]
    for step in range(4):
        lprobs, scores = torch.randn(20, 5, vocabulary), torch.randn(20, 5, step) / 9
        lprobs[:5, :, -3:] += 3
        for stock, ours in zip(*(each.step(step, lprobs, scores) for each in search), strict=True):
            assert torch.equal(stock, ours)


@pytest.mark.parametrize(("precision", "error"), [("fp32", 1e-6), ("bf16", 0.01), ("int8", 0.02)])
def test_packed_products_are_close_and_follow_the_weights(precision, error):
    torch.manual_seed(0)
    layer = torch.nn.Linear(64, 48)
    x = torch.randn(3, 5, 64) * torch.tensor([1e-2, 1, 1e2])[:, None, None]
    make_packable(layer)
    set_precision(layer, precision)
    for _ in range(2):
        exact = layer.train()(x)
        with torch.no_grad():
            packed, alone = layer.eval()(x), layer(x[:1])
        assert ((packed - exact).norm(dim=2) / exact.norm(dim=2)).max() < error
        torch.testing.assert_close(packed[:1], alone)
        layer.weight.data.mul_(-2)
