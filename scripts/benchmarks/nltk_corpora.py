"""Real corpora from conda-forge's `nltk_data`, as Parquet files.

python scripts/benchmarks/nltk_corpora.py NLTK_DATA FOLDER

Reuters-21578: Reuters and Carnegie Group, by way of David Lewis. Europarl: Koehn (2005). KNB: Kyoto
University and NTT.
"""

import sys
from pathlib import Path

import pandas as pd

EUROPARL = {"en": "english", "de": "german", "fr": "french", "es": "spanish"}


def reuters(corpora: Path) -> pd.DataFrame:
    """The stories in the order of their numbers, which is that of time. The dates are spread evenly."""
    folder = corpora / "reuters"
    rows = [
        (int(path.partition("/")[2]), (folder / path).read_text("latin-1"), labels[0], len(labels))
        for path, *labels in map(str.split, (folder / "cats.txt").read_text().splitlines())
    ]
    frame = pd.DataFrame(sorted(rows), columns=["id", "text", "label", "labels"])
    return frame.assign(
        date=pd.Timestamp("1987-03-02") + pd.to_timedelta(frame.index * 140 // len(frame), "D")
    )


def europarl(corpora: Path) -> pd.DataFrame:
    """Five sentences a row. Rows of one `sitting` and `place` are about the same stretch of it."""
    rows = []
    for code, name in EUROPARL.items():
        for file in sorted((corpora / "europarl_raw" / name).glob("ep-*")):
            lines = [line for line in file.read_text().splitlines() if line.strip()]
            for first in range(0, len(lines), 5):
                rows.append(
                    (" ".join(lines[first : first + 5]), code, file.stem, first / len(lines))
                )
    return pd.DataFrame(rows, columns=["text", "written_in", "sitting", "place"])


def japanese(corpora: Path) -> pd.DataFrame:
    """Sentences of blogs on four subjects."""
    rows = [
        (line.split("\t")[1], file.stem)
        for file in sorted((corpora / "knbc/corpus2").glob("*.tsv"))
        for line in file.read_text("euc-jp", "replace").splitlines()
        if "\t" in line
    ]
    return pd.DataFrame(rows, columns=["text", "label"])


if __name__ == "__main__":
    source, folder = map(Path, sys.argv[1:])
    for read in (reuters, europarl, japanese):
        read(source / "corpora").to_parquet(folder / f"{read.__name__}.parquet")
