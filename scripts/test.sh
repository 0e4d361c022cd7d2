#!/usr/bin/env bash
# Installs, then runs ruff, mypy and pytest. Arguments go to pytest.
# Tests on real corpora run if S2P_DATA names their folder.
set -euo pipefail
source "$(dirname "$0")/environment.sh"

ruff check .
ruff format --check .
mypy
# Most of the time goes in imports and small models, which a second thread does not speed up.
OMP_NUM_THREADS=1 pytest --numprocesses 2 --dist worksteal "$@"
