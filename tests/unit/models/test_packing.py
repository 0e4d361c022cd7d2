"""Layers over a batch's tokens alone give what fairseq's own give over the padded batch."""

import pytest
import torch

from fairseq_s2p.models.packing import run_packed
from tests.support import shaken, small_trainer

NORMALIZE_BEFORE = ["--encoder-normalize-before", "--decoder-normalize-before"]


def padded(lengths, width):
    x = torch.randn(len(lengths), max(lengths), width, requires_grad=True)
    return x, torch.arange(max(lengths)) >= torch.tensor(lengths)[:, None]


def with_gradients(y, padding, *inputs):
    y = y[~padding]
    mix = torch.randn(y.shape, generator=torch.Generator().manual_seed(0))
    return y, torch.autograd.grad((y * mix).sum(), inputs)


@pytest.mark.parametrize("flags", [[], [*NORMALIZE_BEFORE, "--activation-fn", "gelu"]])
@pytest.mark.parametrize(("tables", "texts"), [([7, 1, 4], [2, 9, 1]), ([3, 3], [5, 5])])
def test_values_and_gradients_are_fairseqs(sample_data, flags, tables, texts):
    model = shaken(small_trainer(sample_data, *flags).model).eval().cpu()
    encoder, decoder, width = model.encoder, model.decoder, model.decoder.embed_dim
    (source, source_padding), (text, text_padding) = padded(tables, width), padded(texts, width)
    inputs = source, text, *encoder.layers.parameters(), *decoder.layers.parameters()

    states, x = source.transpose(0, 1), text.transpose(0, 1)
    for layer in encoder.layers:
        states = layer(states, source_padding)
    for layer in decoder.layers:
        x = layer(x, states, source_padding, self_attn_mask=decoder.buffered_future_mask(x))[0]
    table = run_packed(encoder, source, source_padding), source_padding
    torch.testing.assert_close(
        with_gradients(run_packed(decoder, text, text_padding, table), text_padding, *inputs),
        with_gradients(x.transpose(0, 1), text_padding, *inputs),
        atol=1e-4,
        rtol=1e-4,
    )


def test_recomputed_activations_have_the_same_dropout_and_gradients(sample_data):
    rates = ["--dropout", "0.2", "--attention-dropout", "0.2", "--activation-dropout", "0.2"]
    encoder = shaken(small_trainer(sample_data, *rates).model).train().cpu().encoder
    x, padding = padded([6, 2, 4], encoder.embed_tokens.embedding_dim)

    def run(seed, recomputes):
        torch.manual_seed(seed)
        encoder.cfg.checkpoint_activations = recomputes
        y = run_packed(encoder, x, padding)
        return with_gradients(y, padding, x, *encoder.layers.parameters())

    torch.testing.assert_close(run(1, recomputes=True), run(1, recomputes=False))
    assert not torch.allclose(run(1, recomputes=False)[0], run(2, recomputes=False)[0])
