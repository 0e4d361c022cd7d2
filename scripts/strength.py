"""Plots voice and facts against --strength.

python scripts/strength.py MODEL TABLES --data DATA --out plot.svg [--judge FILE] [--tables N]
"""

import argparse
import random
import tempfile
from pathlib import Path

from matplotlib.figure import Figure

from fairseq_s2p import Writer
from fairseq_s2p.evaluation import evaluate
from fairseq_s2p.tables.readers import read_pairs
from fairseq_s2p.tables.writers import write_records

STRENGTHS = [0.0, 0.25, 0.5, 0.75, 1.0]
MEASURES = ["voice", "habit", "facts"]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("model", "references", "--judge"):
        parser.add_argument(name, type=Path)
    for name in ("--data", "--out"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--tables", type=int, default=100)
    args = parser.parse_args()

    distinct = list({pair.table: pair for pair in read_pairs(args.references)}.values())
    pairs = random.Random(0).sample(distinct, min(args.tables, len(distinct)))
    writer = Writer.load(args.model)
    with tempfile.TemporaryDirectory() as folder:
        references = Path(folder) / "references.jsonl"
        write_records(references, pairs)
        outputs = {str(strength): Path(folder) / f"{strength}.jsonl" for strength in STRENGTHS}
        for strength, path in outputs.items():
            write_records(path, writer.outputs(pairs, "all", strength=float(strength)))
        result = evaluate(
            outputs, references, data=args.data, judge=args.judge, measures=MEASURES, resamples=0
        )

    figure = Figure(figsize=(5, 3.2), layout="constrained")
    axes = figure.add_subplot(xlabel="--strength", ylabel="%", ylim=(0, 104), xticks=STRENGTHS)
    for measure in MEASURES:
        values = [system.scores[measure].value for system in result.systems]
        print(measure, *(f"{value:.1f}" for value in values))
        axes.plot(STRENGTHS, values, marker="o", label=measure)
    axes.legend(loc="lower right")
    figure.savefig(args.out)


if __name__ == "__main__":
    main()
