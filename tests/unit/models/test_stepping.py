"""The search's fast step gives what the training pass gives."""

import pytest
import torch
from fairseq.search import BeamSearch

from fairseq_s2p.decoding.beam import BlockBeamSearch
from fairseq_s2p.decoding.generator import _LogProbs
from fairseq_s2p.models import attention, operations, stepping
from fairseq_s2p.text.subwords import EOS
from tests.support import batch, shaken, small_trainer


@pytest.mark.parametrize("width", [16, 32])  # heads of 8 go to torch, as on a GPU
@pytest.mark.parametrize("beam", [1, 3])
@pytest.mark.parametrize(
    "flags", [[], ["--encoder-normalize-before", "--decoder-normalize-before"]]
)
def test_steps_match_the_whole_pass_as_beams_cross_and_rows_end(
    sample_data, flags, beam, width, monkeypatch
):
    monkeypatch.setattr(stepping, "FIRST_SLOTS", 4)
    trainer = small_trainer(sample_data, *flags, "--encoder-embed-dim", str(width))
    model = shaken(trainer.model).eval().cpu()
    source = batch(trainer, range(6))["net_input"]["src_tokens"]
    order = torch.arange(6).repeat_interleave(beam)
    with torch.no_grad():
        memory, state = model.encoder.reorder_encoder_out(model.encoder(source), order), {}
    source, written = source[order], torch.full((len(order), 1), EOS)
    for step in range(70):
        with torch.no_grad():
            stepped = model.decoder(written, memory, state)[0][:, -1]
        if step % 10 in (0, 9):  # with gradients on, torch does all of the work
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


@pytest.mark.parametrize("size", [16, 48])
@pytest.mark.parametrize("stored", [torch.float32, torch.bfloat16])
def test_the_loops_attend_as_torch_does_and_read_no_slot_that_is_unseen(stored, size, monkeypatch):
    torch.manual_seed(0)
    heads, slots = 3, torch.rand(4, 56).argsort(dim=1)[:, :37].contiguous()
    projected = (3 * torch.randn(4, 37, 3 * heads * size)).to(stored).float()
    visible = torch.zeros(4, 37, 56, dtype=torch.bool)
    visible.scatter_(2, slots[:, None].expand(-1, 37, -1), torch.rand(4, 37, 37) < 0.2)
    visible.scatter_(2, slots[:, :, None], True)

    def attended(pool):
        attention.store(projected, pool, slots)
        return attention.attend(projected, pool, visible)

    ours = attended(torch.full((4, heads, 64, 2, size), torch.nan, dtype=stored))
    monkeypatch.setattr(attention, "_has_loops", lambda *_: False)
    torch.testing.assert_close(
        ours, attended(torch.zeros(4, heads, 64, 2, size)), atol=1e-4, rtol=0
    )


@pytest.mark.parametrize("width", [5, 64, 701])
def test_the_other_loops_give_what_torch_does(width):
    torch.manual_seed(width)
    x, states, wanted = torch.randn(3, 4, width), torch.randn(3, 9, width), torch.rand(3, 9) < 0.5
    weights, (scale, shift) = torch.randn(3, 4, 9).relu(), torch.randn(2, width)

    def results():
        return [
            operations.weighted_sums(weights, states),
            operations.dots(x, states, wanted) * wanted[:, None],
            operations.layer_norm(x + 50, scale, shift, 1e-5),
            operations.scaled_log_softmax(30 * x, x[:, :, :1]),
        ]

    with torch.no_grad():
        in_loops = results()
    torch.testing.assert_close(in_loops, results(), atol=1e-4, rtol=1e-5)


@pytest.mark.parametrize("odd", [0.0, -torch.inf, torch.nan])
def test_fairseq_still_masks_every_nan_and_nothing_else(odd):
    plain = torch.tensor([[-1.0, odd], [-2.0, -3.0]])
    ours = plain.clone().as_subclass(_LogProbs)
    for lprobs in (plain, ours):
        lprobs[lprobs != lprobs] = torch.tensor(-torch.inf)
    assert torch.equal(ours, plain)


@pytest.mark.parametrize("vocabulary", [30, 640, 701])
def test_the_blocked_beam_step_is_fairseqs(vocabulary):
    torch.manual_seed(0)
    search = [object.__new__(kind) for kind in (BeamSearch, BlockBeamSearch)]
    for step in range(4):
        lprobs, scores = torch.randn(20, 5, vocabulary), torch.randn(20, 5, step) / 9
        lprobs[:5, :, -3:] += 3
        for stock, ours in zip(*(each.step(step, lprobs, scores) for each in search), strict=True):
            assert torch.equal(stock, ours)
