"""A model's figures, for notebooks and slides."""

import io
from collections.abc import Sequence
from textwrap import shorten

import matplotlib
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy.cluster.hierarchy import dendrogram

from ldaspark.errors import InputError, suggestion
from ldaspark.model.trained_model import TrainedModel
from ldaspark.model.tree import joins_of

# Each kind, with the number of topics that it shows unasked.
_KINDS = {"topics": 30, "words": 12, "over_time": 6, "by_group": 20, "tree": 100, "trace": 0}
_GROUPS = 20
_BLUE = "#3b76c0"


class _Figure(Figure):
    """A figure that a notebook shows even if pyplot was never loaded."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def plot(
    model: TrainedModel, kind: str, topics: Sequence[int] | None, group_column: str | None
) -> Figure:
    if kind not in _KINDS:
        raise InputError(
            f"There is no plot {kind!r}.{suggestion(str(kind), _KINDS)} There are {', '.join(_KINDS)}."
        )
    positions = _positions(model, topics, _KINDS[kind])
    figure = _Figure(layout="constrained")
    with matplotlib.rc_context({"axes.spines.top": False, "axes.spines.right": False}):
        if kind == "by_group":
            _by_group(figure, model, positions, group_column)
        elif kind == "trace":
            _trace(figure, model)
        elif kind == "tree":
            _tree(figure, model)
        else:
            {"topics": _topics, "words": _words, "over_time": _over_time}[kind](
                figure, model, positions
            )
    return figure


def _positions(model: TrainedModel, topics: Sequence[int] | None, count: int) -> list[int]:
    if topics is None:
        largest = np.argsort(-model.shares, kind="stable")
        return list(largest[model.shown[largest]][:count].tolist())
    wanted = np.atleast_1d(topics).tolist()
    if not wanted or not set(wanted) <= set(model.topic_ids) - model.hidden:
        raise InputError(f"`topics` is {wanted}. Give ids of topics that the model has and shows.")
    return [model.topic_ids.index(topic) for topic in wanted]


def _label(model: TrainedModel, position: int) -> str:
    return _as_text(
        shorten(f"{model.topic_ids[position]} {model.names[position]}", 40, placeholder="…")
    )


def _as_text(words: str) -> str:
    """Keep a dollar sign among the user's words from starting a formula."""
    return words.replace("$", r"\$")


def _topics(figure: Figure, model: TrainedModel, positions: list[int]) -> None:
    figure.set_size_inches(7, 1 + 0.25 * len(positions))
    axes = figure.subplots()
    axes.barh([_label(model, at) for at in positions], model.shares[positions], color=_BLUE)
    axes.set(xlabel="Share of the text", ylim=(len(positions) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _words(figure: Figure, model: TrainedModel, positions: list[int]) -> None:
    columns = min(len(positions), 4)
    rows = -(-len(positions) // columns)
    figure.set_size_inches(3.2 * columns, 2.6 * rows)
    words = model.top_words()
    for number, at in enumerate(positions, 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.barh([*map(_as_text, words[at])], model.ranking[1][at, : len(words[at])], color=_BLUE)
        axes.set_title(_label(model, at), fontsize=10)
        axes.invert_yaxis()
        axes.xaxis.set_major_formatter(PercentFormatter(1))


def _shares(model: TrainedModel, table: str, flag: str, positions: list[int]) -> pd.DataFrame:
    if table not in model.metadata.tables:
        raise InputError(f"This plot needs a model that was trained with {flag}.")
    rows = model.table(table)
    ids = pa.array([model.topic_ids[at] for at in positions], pa.int32())
    frame = rows.filter(pc.is_in(rows["topic"], ids)).to_pandas()
    return frame if "document_share" in frame else frame.assign(document_share=frame["share"])


def _over_time(figure: Figure, model: TrainedModel, positions: list[int]) -> None:
    frame = _shares(model, "topics_over_time", "date_column", positions).dropna(subset="period")
    figure.set_size_inches(9, 4.5)
    axes = figure.subplots()
    for at in positions:
        own = frame[frame.topic == model.topic_ids[at]].sort_values("period")
        marker = "o" if len(own) < 30 else None
        axes.plot(own.period, own.document_share, marker=marker, label=_label(model, at))
        if "low" in own:
            axes.fill_between(own.period, own.low, own.high, alpha=0.15)
    axes.set(ylabel="Share of the average document", ylim=(0, None))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False)


def _by_group(
    figure: Figure, model: TrainedModel, positions: list[int], column: str | None
) -> None:
    frame = _shares(model, "topics_by_group", "group_column", positions)
    if "group_column" in frame:
        columns = sorted(frame.group_column.unique())
        if column not in (None, *columns):
            raise InputError(f"`group_column` is {column!r}. The model has {', '.join(columns)}.")
        frame = frame[frame.group_column == (column or columns[0])]
    frame = frame.assign(
        group=[("(none)" if pd.isna(each) is True else str(each)) for each in frame.group]
    )
    groups = frame.groupby("group").documents.first().nlargest(_GROUPS).index
    table = frame.pivot_table("document_share", "topic", "group")
    table = table.loc[[model.topic_ids[at] for at in positions], groups]
    figure.set_size_inches(5 + 0.35 * len(groups), 2 + 0.28 * len(positions))
    axes = figure.subplots()
    image = axes.imshow(table, cmap="Blues", aspect="auto", vmin=0)
    axes.set_xticks(
        range(len(groups)), [_as_text(group[:30]) for group in groups], rotation=45, ha="right"
    )
    axes.set_yticks(range(len(positions)), [_label(model, at) for at in positions])
    figure.colorbar(image, label="Share of the average document", format=PercentFormatter(1))


def _tree(figure: Figure, model: TrainedModel) -> None:
    sizes = [1] * model.n_topics
    links = []
    for first, second, height in joins_of(model):
        sizes.append(sizes[first] + sizes[second])
        links.append([first, second, height, sizes[-1]])
    shown = min(model.n_topics, _KINDS["tree"])
    figure.set_size_inches(8, 1 + 0.22 * shown)
    axes = figure.subplots()
    dendrogram(
        np.array(links, float),
        shown,
        "lastp",
        orientation="right",
        leaf_label_func=lambda node: (
            _label(model, node) if node < model.n_topics else f"{sizes[node]} topics"
        ),
        leaf_font_size=9,
        ax=axes,
    )
    axes.set(xlabel="Distance, which is over 1 between families")


def _trace(figure: Figure, model: TrainedModel) -> None:
    trace = model.table("trace").to_pandas().dropna(subset="log_likelihood")
    axes = figure.subplots()
    axes.plot(trace.iteration, trace.log_likelihood, marker="o", color=_BLUE)
    axes.set(xlabel="Sweep", ylabel="Log-likelihood of a token")
