#!/usr/bin/env bash
# Install what the tests need and run them. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh --group "$([ -n "${OLDEST:-}" ] && echo test || echo dev)"
# Databricks 15.4 and older releases of EMR run Spark 3.5 on Java 8.
if [ -n "${OLDEST:-}" ] && [ -d .venv-tools/java-8 ]; then
    export JAVA_HOME=$PWD/.venv-tools/java-8
fi
# Two versions of numba would overwrite each other's kernels.
[ -z "${OLDEST:-}" ] || export NUMBA_CACHE_DIR=$PWD/.venv-oldest/kernels
source ".venv${OLDEST:+-oldest}/bin/activate"
unset PYTHONDONTWRITEBYTECODE # the tests start Python hundreds of times
exec pytest --numprocesses 2 --dist loadfile "$@"
