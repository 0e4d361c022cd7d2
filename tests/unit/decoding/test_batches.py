from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_s2p.decoding.batches import CPU_BATCH, batches


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.dictionaries(st.integers(0, 999), st.integers(1, 900)), st.integers(1, 50_000))
def test_every_row_is_in_one_batch_and_none_is_far_too_large(lengths, cost):
    found = list(batches(lengths, cost, on_cpu=True))
    assert sorted(row for batch in found for row in batch) == sorted(lengths)
    for batch in found:
        padded = len(batch) * max(lengths[row] for row in batch)
        assert len(batch) == 1 or padded * cost <= 2 * CPU_BATCH
