"""Runs the commands as a user would, and builds small models in this process."""

import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "scripts" / "sample"
BIN = Path(sys.executable).parent
PLUGIN = ["--user-dir", "fairseq_s2p", "--task", "persona_table2text"]
# No dropout and no warm-up, so that a few updates move every weight the same way each time.
SMALL_MODEL = """
    --arch s2p_cpd --criterion s2p_cpd --encoder-embed-dim 16 --encoder-layers 1 --decoder-layers 1
    --autoencoder-layers 1 --encoder-ffn-embed-dim 32 --decoder-ffn-embed-dim 32 --dropout 0
    --encoder-attention-heads 2 --decoder-attention-heads 2 --share-all-embeddings
    --optimizer adam --lr 0.01 --batch-size 8 --baseline-updates 2 --bleu-tables 0 --cpu
    --distributed-world-size 1
""".split()  # noqa: SIM905


def run(*command, check=True, cwd=ROOT, **options):
    result = subprocess.run(
        [str(part) for part in command], capture_output=True, encoding="utf-8", cwd=cwd, **options
    )
    assert not check or result.returncode == 0, result.stdout[-2000:] + result.stderr[-3000:]
    return result


def s2p(*arguments, **options):
    return run(BIN / "s2p", *arguments, **options)


def fairseq(command, data, *arguments, **options):
    return run(BIN / f"fairseq-{command}", data, *PLUGIN, *arguments, **options)


def refusal(result):
    """The message of a command that failed as it should."""
    assert result.returncode != 0
    assert "Traceback" not in result.stderr
    return result.stderr


def logged_texts(log):
    """(row, text) for each D line of fairseq-generate or fairseq-interactive."""
    return [(int(row), text) for row, text in re.findall(r"(?m)^D-(\d+)\t\S+\t(.*)$", log)]


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def write_json_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def weights(checkpoint):
    import torch

    return torch.load(checkpoint, weights_only=True)["model"]


def small_trainer(data, *flags):
    """fairseq's trainer, around a new 16-wide model."""
    import torch
    from fairseq import options, tasks
    from fairseq.dataclass.utils import convert_namespace_to_omegaconf
    from fairseq.trainer import Trainer

    import fairseq_s2p.plugin  # noqa: F401

    command = [str(data), *PLUGIN, *SMALL_MODEL, "--num-workers", "0", *flags]
    args = options.parse_args_and_arch(options.get_training_parser(), command)
    args.cpu = "--cpu" in flags or not torch.cuda.is_available() or "--fp16" not in flags
    cfg = convert_namespace_to_omegaconf(args)
    torch.manual_seed(0)
    task = tasks.setup_task(cfg.task)
    trainer = Trainer(cfg, task, task.build_model(cfg.model), task.build_criterion(cfg.criterion))
    task.load_dataset("train")
    return trainer


def batch(trainer, rows):
    dataset = trainer.task.dataset("train")
    return dataset.collater([dataset[row] for row in rows])


def shaken(model):
    """The model with noise on every weight: several start at zero, which would hide a fault."""
    import torch

    torch.manual_seed(1)
    with torch.no_grad():
        for tensor in [*model.parameters(), model.encoder.priors]:
            tensor.add_(0.1 * torch.randn_like(tensor))
    return model
