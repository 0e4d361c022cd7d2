from collections import Counter

import pytest

from fairseq_s2p.data.splits import load_part
from tests.support import small_trainer


def drawn(trainer, epochs, **options):
    """For each epoch, each row's label and persona sentence, as fairseq's iterator gives them."""
    found = []
    for epoch in epochs:
        batches = trainer.task.get_batch_iterator(
            trainer.task.dataset("train"),
            epoch=epoch,
            **{"max_sentences": 50, "data_buffer_size": 10} | options,
        ).next_epoch_itr()
        found.append(
            {
                row: (label, tuple(token for token in tokens if token != 1))
                for batch in batches
                if batch
                for row, label, tokens in zip(
                    batch["id"].tolist(),
                    batch["persona"]["label"].tolist(),
                    batch["persona"]["tokens"].tolist(),
                    strict=True,
                )
            }
        )
    return found


@pytest.fixture(scope="module")
def trainer(sample_data):
    return small_trainer(sample_data)


def test_each_epoch_draws_afresh_also_in_a_loader_worker(trainer):
    first, second = drawn(trainer, [1, 2], num_workers=1)
    assert len(first) == len(trainer.task.dataset("train"))
    assert sum(first[row] == second[row] for row in first) < 0.02 * len(first)
    assert [first, second] == drawn(trainer, [1, 2], num_workers=0)


def test_batches_ranks_and_resumption_change_no_draw(trainer):
    expected = drawn(trainer, [1, 2, 3])[-1]
    ranks = [
        drawn(trainer, [3], max_sentences=7, num_shards=2, shard_id=rank)[0] for rank in (0, 1)
    ]
    assert not ranks[0].keys() & ranks[1].keys()
    assert ranks[0] | ranks[1] == expected


def test_the_seed_decides_the_draws(trainer, sample_data):
    assert drawn(small_trainer(sample_data), [1]) == drawn(trainer, [1])
    assert drawn(small_trainer(sample_data, "--seed", "2"), [1]) != drawn(trainer, [1])


@pytest.mark.parametrize(("system", "plain_share"), [("s2p", 0.5), ("s2p-paper", 0.0)])
def test_labels_are_balanced_and_negatives_are_other_labels(sample_data, system, plain_share):
    dataset = small_trainer(sample_data, "--system", system).task.dataset("train")
    examples = [dataset[row] for row in range(len(dataset))]
    counts = Counter(example.label for example in examples)
    assert counts.pop(0, 0) == round(plain_share * len(dataset))
    assert len(counts) == 3
    assert max(counts.values()) - min(counts.values()) <= 1
    labels = {example.label for example in examples}
    assert {(example.label, example.negative_label) for example in examples} == {
        (label, other) for label in labels for other in labels - {label}
    }


def test_the_published_system_trains_on_the_plain_texts_alone(sample_data):
    trainer = small_trainer(sample_data, "--system", "s2p-paper", "--swap-rate", "0")
    dataset, texts = trainer.task.dataset("train"), load_part(sample_data, "train", "text")
    assert all(dataset[row].text == texts[row].tolist() for row in range(len(dataset)))


def test_a_swapped_value_changes_in_the_table_and_in_the_text(sample_data):
    trainer = small_trainer(sample_data, "--swap-rate", "1", "--system", "s2p-paper")
    dataset, codec = trainer.task.dataset("train"), trainer.task.codec
    tables = load_part(sample_data, "train", "table")
    for row in range(50):
        before, _ = codec.decode(tables[row].tolist())
        after, _ = codec.decode(dataset[row].table)
        assert [cell.field for cell in after] == [cell.field for cell in before]
        assert dict(after)["name"] != dict(before)["name"]
        for cell in set(after) - set(before):
            assert cell.value.strip("\ufffd") in codec.subwords.decode(dataset[row].text)
