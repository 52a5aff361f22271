#!/usr/bin/env bash
# Install ldaspark, and find 30 topics in the State of the Union addresses.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh sotu
source .venv/bin/activate
python scripts/demo_corpus.py demo/sotu.parquet
ldaspark train --input demo/sotu.parquet --output demo/model --topics 30 --overwrite \
    --keep-columns text --date-column date --period year --report demo/report.html
