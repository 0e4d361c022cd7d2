#!/usr/bin/env bash
# Installs, trains on the sample corpus, and prints texts for tables that training never saw.
set -euo pipefail
source "$(dirname "$0")/environment.sh"

run=runs/quickstart
if [[ ! -d $run/model ]]; then
  s2p prepare --train scripts/sample/pairs.jsonl --personas scripts/sample/personas.jsonl \
    --out $run/data --overwrite
  s2p train $run/data --out $run/model --preset tiny --overwrite -- --max-update 1000
fi

python - $run/model scripts/sample/tables.jsonl <<'PYTHON'
import sys
from pathlib import Path

from fairseq_s2p import Writer
from fairseq_s2p.tables.readers import read_pairs

writer = Writer.load(sys.argv[1])
for pair in read_pairs(Path(sys.argv[2])):
    print("\n" + " | ".join(f"{field}: {value}" for field, value in pair.table))
    for persona in ["plain", *writer.personas]:
        print(f"  {persona:10} {writer.write([pair], persona)[0]}")
PYTHON

echo
echo "For your own tables: .venv/bin/s2p generate $run/model TABLES --persona all"
