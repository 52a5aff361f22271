#!/usr/bin/env bash
# Pack ldaspark and its libraries for `spark-submit --archives FILE#environment`.
#   scripts/pack_env.sh [FILE]
# Run it on the cluster's operating system and CPU type. The archive holds no Python interpreter:
# the nodes need this one (PYTHON, or python3) at the same path.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
archive=${1:-$root/dist/environment.tar.gz}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"${PYTHON:-python3}" -m venv "$work/tools"
"$work/tools/bin/python" -m pip install --quiet uv
"${PYTHON:-python3}" -m venv --without-pip "$work/environment"
uv() { "$work/tools/bin/uv" pip "$@" --quiet --python "$work/environment"; }
# The cluster's own Spark is used.
uv install --constraint "$root/requirements.lock" -r "$root/conf/requirements-without-spark.txt"
uv install --no-deps "$root"
"$work/environment/bin/python" -m compileall -qq -j0 "$work/environment/lib" || true
mkdir -p "$(dirname "$archive")"
tar -C "$work/environment" -cf - . | gzip -1 >"$archive"
echo "$archive"
