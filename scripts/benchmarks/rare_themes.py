"""Whether real themes that are each 0.3% of the documents get topics, with a sample first and without.

python scripts/benchmarks/rare_themes.py FOLDER

The themes go into the prose corpus. FOLDER also has the files of nltk_corpora.py. A theme has its
topic if one topic leads most of its documents, and most of the documents that it leads are the theme's.
"""

import sys
import tempfile
from pathlib import Path

import command
import large_corpora
import pandas as pd
from sweeps import NO_SAMPLE

import ldaspark

SHARE = 0.003


def corpus(folder: Path) -> pd.DataFrame:
    prose = pd.read_parquet(large_corpora.file_of("prose", folder))
    news = pd.read_parquet(folder / "reuters.parquet")
    debates = pd.read_parquet(folder / "europarl.parquet")
    themes = {
        "earnings": news.text[news.label == "earn"],
        "takeovers": news.text[news.label == "acq"],
        "debates": debates.text[debates.written_in == "en"],
    }
    count = round(SHARE * len(prose))
    rare = [pd.DataFrame({"text": texts[:count], "theme": name}) for name, texts in themes.items()]
    rows = pd.concat([prose, *rare], ignore_index=True)
    return rows.assign(id=rows.index)


if __name__ == "__main__":
    rows = corpus(Path(sys.argv[1]))
    with tempfile.TemporaryDirectory() as scratch:
        rows[["id", "text"]].to_parquet(f"{scratch}/rows.parquet")
        for name, more in {"default": (), "whole": NO_SAMPLE}.items():
            flags = f"--input {scratch}/rows.parquet --output {scratch}/{name} --topics 100"
            process = command.timed(*command.PLAIN, *flags.split(), "--holdout", 0.01, *more)
            model = ldaspark.load(f"{scratch}/{name}")
            measures = model.manifest["measures"]
            print(
                f"{name}: {model.manifest['corpus']['tokens']:,} tokens, {process.seconds:.0f} s,"
                f" perplexity {measures['perplexity']:.1f}, NPMI {measures['npmi']:.3f}"
            )
            tops = model.table("doc_topics").to_pandas().set_index("doc_id").top_topic
            for theme, own in rows.groupby("theme"):
                led = tops.loc[own.id].value_counts()
                print(
                    f"  {theme}: one topic leads {led.iloc[0] / len(own):.0%} of its documents,"
                    f" which are {led.iloc[0] / (tops == led.index[0]).sum():.0%} of that topic's",
                    flush=True,
                )
