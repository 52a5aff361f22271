#!/usr/bin/env bash
# Install what the tests need and run them. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh --group dev
source ".venv${SPARK:+-$SPARK}/bin/activate"
unset PYTHONDONTWRITEBYTECODE # the tests start Python hundreds of times
exec pytest --numprocesses 2 --dist loadfile "$@"
