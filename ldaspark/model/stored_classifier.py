"""How a model that was trained with labels stores its classifier: as one row of lists."""

import numpy as np
import pyarrow as pa

from ldaspark.gibbs.classifier import Classifier

TABLE = "classifier"


def as_table(classifier: Classifier) -> pa.Table:
    lists = classifier._replace(weights=classifier.weights.ravel())._asdict()
    return pa.table(
        {name: pa.ListArray.from_arrays([0, len(values)], values) for name, values in lists.items()}
    )


def from_table(table: pa.Table) -> Classifier:
    labels = table["labels"][0].as_py()
    topics, terms, idf, weights = (np.array(column[0].values) for column in table.columns[1:])
    return Classifier(labels, topics, terms, idf, weights.reshape(-1, len(labels) + 1))
