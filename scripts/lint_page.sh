#!/usr/bin/env bash
# Lint the report's scripts and check their format. With --write, mend what can be mended.
set -euo pipefail
cd "$(dirname "$0")/.."
exec npx --yes @biomejs/biome@2.3.8 check --error-on-warnings "$@"
