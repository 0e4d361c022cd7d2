#!/usr/bin/env bash
# Installs, then runs ruff, mypy and pytest. Arguments go to pytest.
# Tests on real corpora run if S2P_DATA names their folder.
set -euo pipefail
source "$(dirname "$0")/environment.sh"

ruff check .
ruff format --check .
mypy
pytest "$@"
