// Bars and lines, each with its numbers as a table.
import { count, percent, periodName, withInterval } from "data";
import { el, folded, note, svg, table, text } from "dom";

const STROKES = [["#1a5fb4"], ["#b34700"], ["#1b7f5c", "6 3"], ["#8b3fa8", "2 3"], ["#333", "9 3 2 3"], ["#a8265b", "12 4"]];
export const MOST_LINES = STROKES.length;
export const widthFor = (share) => Math.max(Math.min(innerWidth, 1400) * (innerWidth > 760 ? share : 1) - 70, 280);

// Rows have a label and a value, and perhaps an interval and a baseline. They are a table already.
export function bars(rows, format = withInterval) {
  const top = Math.max(...rows.map((row) => Math.max(row.high ?? row.value, row.baseline ?? 0)), 1e-9);
  const span = (kind, from, to) =>
    el("span", { class: kind, style: `left:${(100 * from) / top}%;${to ? `width:${(100 * (to - from)) / top}%` : ""}` });
  const track = ({ value, low, high, baseline }) =>
    el("div", { class: "track" }, span("", 0, value), high && span("interval", low, high) || null, baseline != null && span("baseline", baseline));
  return table(null, rows.map((row) => [row.label, track(row), format(row)]), "bars");
}

function ticks(low, high) {
  const rough = (high - low || 1) / 6;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const [first, last] = [Math.floor(low / step), Math.max(Math.ceil(high / step), Math.floor(low / step) + 1)];
  return Array.from({ length: last - first + 1 }, (_, at) => (first + at) * step);
}

// Each line has a name and points of x, label, value, and perhaps low and high.
export function lines(all, { title, width, format, floor }) {
  const points = all.flatMap((line) => line.points);
  const levels = ticks(floor ?? Math.min(...points.map((p) => p.value)), Math.max(...points.map((p) => p.high ?? p.value)));
  const [left, right, bottom, first] = [48, width - 12, 226, all[0].points];
  const span = first.at(-1).x - first[0].x;
  const x = (point) => (span ? left + ((right - left) * (point.x - first[0].x)) / span : (left + right) / 2);
  const y = (value) => bottom - ((bottom - 10) * (value - levels[0])) / (levels.at(-1) - levels[0]);
  const path = (own, key) => own.map((point) => `${x(point).toFixed(1)},${y(point[key]).toFixed(1)}`).join(" ");
  const style = (at) => ({ stroke: STROKES[at][0], "stroke-dasharray": STROKES[at][1], "stroke-width": 1.8, fill: "none" });

  let free = 0;
  const labels = first.flatMap((point) => {
    const half = String(point.label).length * 3.6;
    const middle = Math.min(Math.max(x(point), half), width - half);
    if (middle - half < free) return [];
    free = middle + half + 30;
    return svg("text", { x: middle, y: bottom + 18, "text-anchor": "middle" }, point.label);
  });
  const grid = levels.map((level) => [
    svg("line", { x1: left, x2: right, y1: y(level), y2: y(level), stroke: "#e3e7ed" }),
    svg("text", { x: left - 6, y: y(level) + 4, "text-anchor": "end" }, format(level)),
  ]);
  const drawn = all.map(({ points: own }, at) => [
    own[0].low !== undefined &&
      svg("polygon", { points: `${path(own, "high")} ${path(own.toReversed(), "low")}`, fill: STROKES[at][0], opacity: 0.15 }),
    svg("polyline", { points: path(own, "value"), ...style(at) }),
    own.map((point) =>
      svg("circle", { class: "point", cx: x(point), cy: y(point.value), r: 3, fill: own.length > 40 ? "transparent" : STROKES[at][0] },
        svg("title", {}, `${point.label}: ${format(point.value)}`))),
  ]);
  const sample = (at) => svg("svg", { viewBox: "0 0 26 8", "aria-hidden": "true" }, svg("line", { x1: 0, x2: 26, y1: 4, y2: 4, ...style(at) }));
  return el("figure", {},
    all.length > 1 && el("div", { class: "legend" }, all.map((line, at) => el("span", {}, sample(at), text(line.name)))),
    svg("svg", { viewBox: `0 0 ${width} 250`, role: "img", "aria-label": title }, grid, labels, drawn));
}

// Each line has a name, and values from `valuesOf`.
export function overTime(all, leftOut, width) {
  const dated = (value) => ({ ...value, x: Date.parse(`${value.label.replace(" ", "T")}${value.label.length > 10 ? "Z" : ""}`), label: periodName(value.label) });
  const own = all.map(({ name, values }) => ({ name, points: values.map(dated) }));
  const rows = () => own[0].points.map((point, at) => [point.label, count(point.documents), ...own.map((line) => withInterval(line.points[at]))]);
  return [
    note(own[0].points[0].low === undefined ? "Its share of the words in each period." :
      "Its share of the average document. The band is a 95% interval: where it is wide, there were too few documents to be sure.",
    leftOut > 0 && ` ${count(leftOut)} earlier or undated periods are only in the model's table.`),
    lines(own, { title: "Share over time", width, format: percent, floor: 0 }),
    folded("The numbers", () => table(["Period", "Documents", ...own.map((line) => text(line.name))], rows())),
  ];
}
