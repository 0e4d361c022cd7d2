# Sourced by the corpus scripts, whose arguments it reads:
#
#   scripts/NAME.sh [CORPORA [RUN]] [-- FAIRSEQ_TRAIN_FLAGS]
#
# CORPORA is a folder of local copies (default: $S2P_DATA); what it lacks is downloaded.
# RUN is where everything is written (default: runs/NAME). PRESET and SYSTEM choose the model.
# A step that has finished is skipped, so the same command resumes a run that was stopped.

absolute() { [[ -z "$1" || "$1" == /* ]] && echo "$1" || echo "$PWD/$1"; }

folders=()
while [[ $# -gt 0 && "$1" != -- ]]; do
  folders+=("$(absolute "$1")")
  shift
done
corpora="${folders[0]:-$(absolute "${S2P_DATA:-}")}"
run="${folders[1]:-runs/${RUN_NAME:-$(basename "$0" .sh)}}"
if [[ -n "$corpora" && ! -d "$corpora" ]]; then
  echo "error: $corpora is not a folder" >&2
  exit 1
fi
choices=(${PRESET:+--preset "$PRESET"} ${SYSTEM:+--system "$SYSTEM"} -- "${@:2}")

source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"
mkdir -p "$run"
if [[ -f "$run/choices" && "$(<"$run/choices")" != "${choices[*]}" && -d "$run/model" ]]; then
  echo "error: $run was begun with other options ($(<"$run/choices")); name another folder" >&2
  exit 1
fi
echo "${choices[*]}" >"$run/choices"

# once STEP COMMAND...
once() {
  local done="$run/done/$1"
  [[ -e "$done" ]] && return
  echo "== $1" >&2
  "${@:2}"
  mkdir -p "$run/done" && touch "$done"
}

# fetch SCRIPT FOLDER: writes $run/SCRIPT from CORPORA/FOLDER if that exists, or else downloads.
fetch() {
  local source=()
  [[ -n "$corpora" && -e "$corpora/$2" ]] && source=(--source "$corpora/$2")
  once "fetch-$1" python -m "preprocess.$1" --out "$run/$1" ${source[@]+"${source[@]}"}
}

personas() { s2p personas "$run/data" --names; }

# score REFERENCES [EVALUATE_OPTIONS...]: the logs of fairseq-generate under $run/texts.
score() {
  local voiced=()
  while IFS= read -r persona; do voiced+=("$run/texts/$persona.log"); done < <(personas)
  cat "${voiced[@]}" >"$run/personas.log"
  s2p evaluate "$run/texts/plain.log" --data "$run/data" --references "$@"
  s2p evaluate "$run/personas.log" --data "$run/data" --references "$@" --report "$run/report.html"
}
