"""Generated corpora through `spark-submit`, from files to tables. They need 20 bytes of disk a token.

python scripts/benchmarks/scale.py [TOKENS:TOPICS ...]
"""

import sys
import tempfile
from pathlib import Path

import command
import generated
import idle

if __name__ == "__main__":
    for size in sys.argv[1:] or ["1e7:100", "1e8:100", "1e9:100"]:
        tokens, topics = (int(float(part)) for part in size.split(":"))
        with tempfile.TemporaryDirectory() as scratch:
            data = generated.write(Path(scratch), tokens)
            with idle.logged(longest_hidden=0.5) as submit:
                run = command.train([*submit, command.JOB], data, "--topics", topics)
                print(f"K = {topics}, {run}", flush=True)
