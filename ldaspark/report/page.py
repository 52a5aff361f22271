"""The page: one file, with its data, styles and scripts inside."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from ldaspark.report.content import content
from ldaspark.storage.manifest import resolve
from ldaspark.storage.place import Place

_STATUSES = {
    "ok": "given topics",
    "null_text": "had no text (null)",
    "empty_text": "had empty text",
    "no_known_words": "had only stop words or pruned words",
    "broken": "were broken in the file",
}


def write_report(model: Place, file: Place) -> None:
    environment = Environment(
        loader=PackageLoader("ldaspark.report", "."), autoescape=True, undefined=StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    values = content(resolve(model))
    data = {key: values[key] for key in ("topics", "periods", "groups", "trace")}
    page = environment.get_template("page.html").render(
        **values,
        data=data,
        statuses=_STATUSES,
        plotly=get_plotlyjs(),
        title=str(model).rsplit("/", 1)[-1],
    )
    file.write(page.encode())
