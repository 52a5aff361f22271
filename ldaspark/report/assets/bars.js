// A chart of bars. On the page it is a table, which fits any width; as a file it is a drawing.
import { withInterval } from "data";
import { el, svg } from "dom";
import { csvButton, pictureButtons, saveBar } from "saving";
import { bareTable } from "tables";

const LABELS = 260; // pixels of a saved picture
const TRACK = 380;
const ROW = 22;

function track({ value, low, high, baseline, href, name }, top) {
  const span = (kind, from, to) => {
    const width = to === undefined ? "" : `width: ${(100 * (to - from)) / top}%`;
    return el("span", { class: kind, style: `left: ${(100 * from) / top}%; ${width}` });
  };
  const parts = [
    span("", 0, value),
    high != null && span("interval", low, high),
    baseline != null && span("baseline", baseline),
  ];
  if (!href) return el("div", { class: "track" }, parts);
  return el(
    "a",
    { class: "track", href, title: "Read the documents", "aria-label": `Documents: ${name}` },
    parts,
  );
}

function picture(rows, top) {
  const x = (value) => LABELS + (TRACK * value) / top;
  const drawing = rows.map((row, at) =>
    svg(
      "g",
      { transform: `translate(0 ${at * ROW})` },
      svg("text", { x: LABELS - 8, y: 15, "text-anchor": "end" }, [...row.name].slice(0, 38).join("")),
      svg("rect", { x: LABELS, y: 4, width: x(row.value) - LABELS, height: 14, fill: "#6f9fdc" }),
      row.high != null && svg("line", { x1: x(row.low), x2: x(row.high), y1: 11, y2: 11, stroke: "#1c2430" }),
      row.baseline != null &&
        svg("rect", { x: x(row.baseline), y: 2, width: 2, height: 18, fill: "#b34700" }),
      svg("text", { x: LABELS + TRACK + 8, y: 15 }, withInterval(row)),
    ),
  );
  return { drawing, width: LABELS + TRACK + 160, height: rows.length * ROW + 6 };
}

// A row has a `name` and a `value`, and perhaps a `label` to show, an interval, a `baseline` and an `href`.
export function bars(title, rows, format = withInterval) {
  const top = Math.max(...rows.map((row) => Math.max(row.high ?? row.value, row.baseline ?? 0)), 1e-9);
  const numbers = ["value", "low", "high", "baseline"].filter((key) => rows.some((row) => row[key] != null));
  const asRows = () => [
    ["name", ...numbers],
    ...rows.map((row) => [row.name, ...numbers.map((key) => row[key])]),
  ];
  return [
    bareTable(
      null,
      rows.map((row) => [row.label ?? row.name, track(row, top), format(row)]),
      "bars",
    ),
    saveBar(
      csvButton(title, asRows),
      pictureButtons(title, () => picture(rows, top)),
    ),
  ];
}
