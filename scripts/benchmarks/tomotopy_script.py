"""What a user of tomotopy would write: read, tokenise, train, and write the two main tables.

python scripts/benchmarks/tomotopy_script.py INPUT.parquet OUTPUT STOP_WORDS.txt [SWEEPS]

It also writes down the seconds that the sweeps took.
"""

import re
import sys
import time
from pathlib import Path

import pandas as pd
import tomotopy

data, output, stop_list = map(Path, sys.argv[1:4])
stop_words, word = set(stop_list.read_text().split()), re.compile(r"[^\W\d_]{2,}")
frame = pd.read_parquet(data)
model, ids = tomotopy.LDAModel(k=100, min_df=5, seed=1), []
for doc_id, text in zip(frame.id, frame.text, strict=True):
    tokens = [w for w in word.findall(re.sub(r"<[^>]+>", " ", text).lower()) if w not in stop_words]
    if tokens:
        model.add_doc(tokens)
        ids.append(doc_id)
model.train(0, workers=2)
began = time.perf_counter()
model.train(int(sys.argv[4]) if sys.argv[4:] else 200, workers=2)
sweeping = time.perf_counter() - began

output.mkdir()
mixtures = [doc.get_topic_dist() for doc in model.docs]
pd.DataFrame({"doc_id": ids, "topics": mixtures}).to_parquet(output / "doc_topics.parquet")
words = [(k, *pair) for k in range(model.k) for pair in model.get_topic_words(k, 50)]
pd.DataFrame(words, columns=["topic", "word", "probability"]).to_parquet(output / "words.parquet")


(output / "seconds.txt").write_text(str(sweeping))
