#!/usr/bin/env bash
# E2E restaurants with one set of personas, by the short commands:
#
#   scripts/e2e.sh hamlet|voices|personalities [CORPORA [RUN]] [-- FAIRSEQ_TRAIN_FLAGS]
#
# The rest is as in recipe.sh. CORPORA holds e2e/ and a folder named for the personas, with
# personas.jsonl and, if it has them, judge.jsonl and gold.jsonl (references in each voice).
set -euo pipefail
name="${1:?name the personas: hamlet, or a folder of CORPORA}"
shift
RUN_NAME="e2e_$name"
source "$(dirname "$0")/recipe.sh"

fetch e2e e2e
folder="$corpora/$name"
if [[ "$name" == hamlet ]]; then
  fetch hamlet hamlet
  folder="$run/hamlet"
fi
once prepare s2p prepare --train "$run/e2e/train.jsonl" --valid "$run/e2e/valid.jsonl" \
  --personas "$folder/personas.jsonl" --out "$run/data" --overwrite
once train s2p train "$run/data" --out "$run/model" "${choices[@]}"

tables="$run/e2e/test.jsonl"
once generate-plain s2p generate "$run/model" "$tables" --out "$run/plain.jsonl"
s2p evaluate "$run/plain.jsonl" --references "$tables" --data "$run/data"

[[ -f "$folder/gold.jsonl" ]] && tables="$folder/gold.jsonl"
judge="$folder/judge.jsonl"
[[ -f "$judge" ]] || judge="$run/data/held_out.jsonl"
once generate-personas s2p generate "$run/model" "$tables" --persona all --out "$run/personas.jsonl"
s2p evaluate "$run/personas.jsonl" --references "$tables" --data "$run/data" --judge "$judge" \
  --report "$run/report.html"
