"""Whether topics follow the subject across languages, on Europarl with a multilingual embedder.

python scripts/benchmarks/parallel_texts.py FOLDER/europarl.parquet [EMBEDDER]

The NMI of the top topic with the language should be low, and that with the stretch of a sitting high.
"""

import sys

import pandas as pd
from sklearn.metrics import normalized_mutual_info_score

import ldaspark

EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

if __name__ == "__main__":
    rows = pd.read_parquet(sys.argv[1])[::8].reset_index(drop=True)
    stretches = rows.sitting + (rows.place * 5).astype(int).astype(str)
    for embedder in (None, sys.argv[2] if sys.argv[2:] else EMBEDDER):
        model = ldaspark.fit(list(rows.text), 20, embedder=embedder)
        tops = model.table("doc_topics").to_pandas().sort_values("doc_id").top_topic.fillna(-1)
        print(
            f"{embedder or 'words alone'}: NMI with the language"
            f" {normalized_mutual_info_score(rows.written_in, tops):.2f},"
            f" and with the stretch {normalized_mutual_info_score(stretches, tops):.2f}"
        )
        for words in model.top_words(8)[:10]:
            print(" ", *words, flush=True)
