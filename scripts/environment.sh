# Sourced by the other scripts: goes to the clone, and makes and enters .venv there.
# With S2P_NO_INSTALL=1, the environment that is already active is used as it is.

cd "$(dirname "${BASH_SOURCE[0]}")/.."

if [[ -z "${S2P_NO_INSTALL:-}" ]]; then
  wanted="$(cat pyproject.toml constraints.txt | cksum) $PWD"
  if [[ "$(cat .venv/installed 2>/dev/null)" != "$wanted" ]]; then
    echo "Installing into $PWD/.venv" >&2
    "${PYTHON:-python3}" -m venv .venv
    # torch goes first, so that no other package chooses its version.
    .venv/bin/python -m pip install --quiet "$(grep '^torch==' constraints.txt)" >&2
    .venv/bin/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]' >&2
    echo "$wanted" >.venv/installed
  fi
  source .venv/bin/activate
fi
