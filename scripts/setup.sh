#!/usr/bin/env bash
# Install ldaspark into .venv at the locked versions.
#   scripts/setup.sh [PACKAGE | --group NAME]...
# OLDEST=1 makes .venv-oldest instead. It has every direct dependency, Spark included, at the
# lowest version that pyproject.toml allows.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=.venv${OLDEST:+-oldest}
python=${PYTHON:-python3}

if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "ldaspark needs Python 3.11 or later. Install it, and name it in PYTHON." >&2
    exit 2
fi

if [ ! -x "$venv/bin/uv" ]; then
    "$python" -m venv "$venv"
    "$venv/bin/python" -m pip install --quiet uv
fi
versions=requirements.lock
if [ -n "${OLDEST:-}" ]; then
    versions=$venv/oldest.txt
    "$python" scripts/requirements.py --oldest >"$versions"
fi
# Where Python may not cache bytecode itself, every worker would compile its imports again.
"$venv/bin/uv" pip install --quiet ${PYTHONDONTWRITEBYTECODE:+--compile-bytecode} \
    --python "$venv/bin/python" --constraint "$versions" --editable '.[report]' "$@"
