"""Generated corpora through Spark `local[2]`, from files to tables. They need 20 bytes of disk a token.

python scripts/benchmarks/scale.py [TOKENS:TOPICS:SWEEPS ...]
"""

import sys
import tempfile
from pathlib import Path

import command
import generated

if __name__ == "__main__":
    for size in sys.argv[1:] or ["1e8:1000:8", "1e7:100:10", "1e8:100:10", "1e9:100:10"]:
        tokens, topics, sweeps = (int(float(part)) for part in size.split(":"))
        with tempfile.TemporaryDirectory() as scratch:
            data = generated.write(Path(scratch), tokens)
            run = command.train(
                command.LOCAL_SPARK, data, "--topics", topics, "--iterations", sweeps
            )
            print(f"K = {topics}, {run}", flush=True)
