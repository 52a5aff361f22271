// Tables, which scroll sideways on a narrow screen and save as CSV.
import { el } from "dom";
import { csvButton, saveBar } from "saving";

export function bareTable(columns, rows, kind) {
  const head =
    columns &&
    el(
      "thead",
      {},
      el(
        "tr",
        {},
        columns.map((name) => el("th", { scope: "col" }, name)),
      ),
    );
  const line = ([first, ...cells]) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, first),
      cells.map((each) => el("td", {}, each)),
    );
  return el("table", { class: kind }, head, el("tbody", {}, rows.map(line)));
}

// The file has what the table shows, unless `makeRows` gives plainer values, with a header first.
export function table(title, columns, rows, makeRows) {
  const shown = bareTable(columns, rows);
  const asShown = () => [...shown.rows].map((row) => [...row.cells].map((each) => each.textContent));
  return [
    saveBar(csvButton(title, makeRows ?? asShown)),
    el("div", { class: "wide", role: "region", "aria-label": title, tabindex: 0 }, shown),
  ];
}
