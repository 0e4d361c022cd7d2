"""Each repair to fairseq that needs no training. test_training.py has the others."""

import argparse
import os
import shutil
import sys

import numpy as np
import pytest
import torch
from fairseq import checkpoint_utils, options, utils
from fairseq.data import data_utils
from fairseq.file_io import PathManager

from fairseq_s2p.errors import InputError
from tests.support import run


@pytest.mark.parametrize("rows", [0, 1, 7, 8, 20, 33])
def test_no_row_is_dropped_from_the_last_batch(rows):
    batches = data_utils.batch_by_size(
        np.arange(rows), lambda row: 5, max_sentences=16, required_batch_size_multiple=8
    )
    assert [row for batch in batches for row in batch] == list(range(rows))


def test_namespaces_and_numpy_meters_load_safely(tmp_path):
    saved = {"args": argparse.Namespace(a=1), "meter": np.float64(0.5), "count": np.int64(3)}
    torch.save(saved, tmp_path / "state.pt")
    assert torch.load(tmp_path / "state.pt", weights_only=True) == saved


def test_a_checkpoint_with_a_callable_is_refused_without_running_it(tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"model": Payload()}, tmp_path / "bad.pt")
    with pytest.raises(InputError, match="would run code"):
        checkpoint_utils.load_checkpoint_to_cpu(str(tmp_path / "bad.pt"))
    assert not (tmp_path / "ran").exists()


def test_a_cut_off_checkpoint_is_named(tmp_path):
    path = tmp_path / "cut.pt"
    torch.save({"model": torch.zeros(1000)}, path)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match=r"cut\.pt: this checkpoint is cut off"):
        checkpoint_utils.load_checkpoint_to_cpu(str(path))


@pytest.mark.parametrize("parse", [utils.eval_str_dict, utils.eval_str_list, utils.eval_bool])
def test_option_strings_are_not_run(parse, tmp_path):
    with pytest.raises(ValueError, match="malformed"):
        parse(f"__import__('os').mkdir({str(tmp_path / 'ran')!r})")
    assert not (tmp_path / "ran").exists()
    assert utils.eval_str_list("0.9,0.998") == [0.9, 0.998]


def test_a_failed_copy_leaves_the_last_checkpoint(tmp_path, monkeypatch):
    def fill_the_disk(source, target):
        target.write_text("half")
        raise OSError("no space")

    (tmp_path / "last.pt").write_text("good")
    monkeypatch.setattr(shutil, "copyfile", fill_the_disk)
    with pytest.raises(OSError, match="no space"):
        PathManager.copy("new.pt", str(tmp_path / "last.pt"), overwrite=True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("last.pt", "good")]


def test_bf16_does_not_mean_tpu():
    args = options.parse_args_and_arch(options.get_training_parser(), ["d", "-a", "lstm", "--bf16"])
    assert (args.bf16, args.tpu) == (True, False)


@pytest.mark.parametrize(
    "imports",
    [
        "pass",
        "import fairseq_s2p",
        "import fairseq, fairseq_s2p",
        "import fairseq_s2p.models.s2p_cpd",
    ],
)
def test_user_dir_registers_everything_whatever_was_imported_first(imports):
    program = f"""{imports}
import argparse, fairseq
fairseq.utils.import_user_module(argparse.Namespace(user_dir="fairseq_s2p"))
print("persona_table2text" in fairseq.tasks.TASK_REGISTRY,
      "s2p_cpd" in fairseq.models.MODEL_REGISTRY,
      "s2p_cpd" in fairseq.criterions.CRITERION_REGISTRY)"""
    assert run(sys.executable, "-c", program).stdout.split() == ["True"] * 3


def test_importing_the_writer_leaves_logging_alone():
    program = (
        "from fairseq_s2p import Writer; import logging as l; print(l.root.level, l.root.handlers)"
    )
    result = run(sys.executable, "-c", program)
    assert (result.stdout, result.stderr) == ("30 []\n", "")


def test_help_does_not_import_torch():
    program = "import sys, fairseq_s2p.cli.main; print({'torch', 'numpy'} & sys.modules.keys())"
    assert run(sys.executable, "-c", program).stdout == "set()\n"
