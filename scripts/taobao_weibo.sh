#!/usr/bin/env bash
# The paper's Chinese experiment: Taobao Advertising with Weibo-style personas, by fairseq's own
# commands. Usage is in recipe.sh. CORPORA holds adgen/ and zh_personas/personas.jsonl; the paper's
# Weibo set is not public, so WEIBO may name your own file of profiles instead.
set -euo pipefail
[[ -z "${WEIBO:-}" || "$WEIBO" == /* ]] || WEIBO="$PWD/$WEIBO"
source "$(dirname "$0")/recipe.sh"

profiles="${WEIBO:-$corpora/zh_personas/personas.jsonl}"
if [[ ! -f "$profiles" ]]; then
  echo "error: no persona file at $profiles; set WEIBO to a file of profiles (docs/data.md)" >&2
  exit 1
fi
fetch taobao adgen
once fetch-weibo python -m preprocess.weibo --source "$profiles" --out "$run/weibo"
once prepare s2p prepare --train "$run/taobao/train.jsonl" --test "$run/taobao/test.jsonl" \
  --personas "$run/weibo/personas.jsonl" --out "$run/data" --overwrite

plugin=(--user-dir fairseq_s2p --task persona_table2text)
# The preset's sizes, and a schedule that fits this corpus.
flags="$(s2p flags "$run/data" "${choices[@]}")"
once train fairseq-train "$run/data" "${plugin[@]}" --arch s2p_cpd --criterion s2p_cpd \
  --save-dir "$run/model" --log-file "$run/train.log" $flags

generate() {
  mkdir -p "$run/texts"
  fairseq-generate "$run/data" "${plugin[@]}" --path "$run/model/checkpoint_best.pt" \
    --persona "$1" --beam 5 --batch-size 64 >"$run/texts/$1.log" </dev/null
}
while IFS= read -r persona; do
  once "generate-$persona" generate "$persona"
done < <(echo plain && personas)

judge="$(dirname "$profiles")/judge.jsonl"
[[ -f "$judge" ]] || judge="$run/data/held_out.jsonl"
score "$run/taobao/test.jsonl" --judge "$judge"
