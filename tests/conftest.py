import os
from pathlib import Path

import pytest

from tests.support import SAMPLE, s2p


@pytest.fixture(scope="session")
def corpora():
    if not os.environ.get("S2P_DATA"):
        pytest.skip("set S2P_DATA to the folder of real corpora to run this test")
    return Path(os.environ["S2P_DATA"])


@pytest.fixture(scope="session")
def sample_data(tmp_path_factory):
    """The sample corpus, prepared, with its first 20 pairs as the test split."""
    from fairseq_s2p.data.prepare import prepare

    folder = tmp_path_factory.mktemp("sample")
    lines = (SAMPLE / "pairs.jsonl").read_text(encoding="utf-8").splitlines(keepends=True)
    (folder / "test.jsonl").write_text("".join(lines[:20]), encoding="utf-8")
    pairs, personas = SAMPLE / "pairs.jsonl", SAMPLE / "personas.jsonl"
    prepare(pairs, personas, folder / "data", test=folder / "test.jsonl")
    return folder / "data"


@pytest.fixture(scope="session")
def sample_model(sample_data):
    model = sample_data.parent / "model"
    s2p("train", sample_data, "--out", model, "--preset", "tiny", "--", "--max-update", "700")
    return model


@pytest.fixture(scope="session")
def writer(sample_model):
    from fairseq_s2p import Writer

    return Writer.load(sample_model, device="cpu")
