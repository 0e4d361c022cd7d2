"""Linear layers in each precision, and the choice among the precisions."""

from types import SimpleNamespace

import pytest
import torch

from fairseq_s2p.models.integers import has_int8, int8_product
from fairseq_s2p.models.products import make_packable, set_precision
from fairseq_s2p.precision import generation_precision


@pytest.fixture(params=["vnni", "avx2"])
def int8_instructions(request, monkeypatch):
    """Without VNNI, torch does the first kind's sums in a plain loop."""
    if not has_int8():
        pytest.skip("needs a processor with AVX2")
    monkeypatch.setattr(torch.cpu, "_is_vnni_supported", lambda: request.param == "vnni")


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


@pytest.mark.parametrize(("width", "outputs"), [(64, 48), (100, 333), (1024, 256)])
def test_a_rows_int8_product_is_the_same_in_any_batch(int8_instructions, width, outputs):
    torch.manual_seed(0)
    weight, bias, x = torch.randn(outputs, width), torch.randn(outputs), torch.randn(400, width)
    multiply, exact = int8_product(weight, bias), x @ weight.T + bias
    together = multiply(x)
    assert (together - exact).norm() / exact.norm() < 0.02
    for rows in (1, 5, 77):
        assert torch.equal(multiply(x[-rows:]), together[-rows:])


def test_the_largest_int8_values_do_not_overflow(int8_instructions):
    signs = torch.tensor([1.0, -1.0])[:, None].repeat(32, 3072)
    torch.testing.assert_close(int8_product(signs, None)(signs), signs @ signs.T)


@pytest.mark.parametrize(
    ("asked", "width", "has_avx2", "chosen"),
    [
        ("auto", 192, True, "int8"),
        ("auto", 64, True, "fp32"),
        ("auto", 512, False, "fp32"),
        ("int8", 64, True, "int8"),
        ("int8", 512, False, "fp32"),
        ("fp32", 512, True, "fp32"),
    ],
)
def test_the_precision_fits_the_model_and_processor(asked, width, has_avx2, chosen, monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.setattr(torch.cpu, "_is_avx2_supported", lambda: has_avx2)
    decoder = SimpleNamespace(output_projection=torch.nn.Linear(width, 8))
    assert generation_precision(asked, SimpleNamespace(decoder=decoder)) == chosen
