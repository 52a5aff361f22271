#!/usr/bin/env bash
# Install ldaspark into a virtual environment at the locked versions.
#   scripts/setup.sh [PACKAGE | --group NAME]...
# SPARK=3.5 makes .venv-3.5, with that Spark, instead of .venv.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=.venv${SPARK:+-$SPARK}
python=${PYTHON:-python3}

if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "ldaspark needs Python 3.11 or later. Install it, and name it in PYTHON." >&2
    exit 2
fi

if [ ! -x "$venv/bin/uv" ]; then
    "$python" -m venv "$venv"
    "$venv/bin/python" -m pip install --quiet uv
fi
if [ -n "${SPARK:-}" ]; then
    { grep -Ev '^(pyspark|py4j)==' requirements.lock; echo "pyspark==$SPARK.*"; } >"$venv/lock"
else
    cp requirements.lock "$venv/lock"
fi
# Where Python may not cache bytecode itself, every worker would compile its imports again.
"$venv/bin/uv" pip install --quiet ${PYTHONDONTWRITEBYTECODE:+--compile-bytecode} \
    --python "$venv/bin/python" --constraint "$venv/lock" --editable '.[report]' "$@"
