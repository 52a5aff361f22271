// Charts of lines, each with its numbers as a table.
import { count, percent, periodName, withInterval } from "data";
import { el, folded, note, svg, text } from "dom";
import { documentsAddress } from "route";
import { pictureButtons, saveBar } from "saving";
import { table } from "tables";

// A colour and a pattern of dashes for each line, so that they can be told apart without colour.
const STROKES = [
  ["#1a5fb4"],
  ["#b34700"],
  ["#1b7f5c", "6 3"],
  ["#8b3fa8", "2 3"],
  ["#333", "9 3 2 3"],
  ["#a8265b", "12 4"],
];
const LEFT = 48;
const BOTTOM = 226;
const HEIGHT = 250;
const SAVED_WIDTH = 900;

export const MOST_LINES = STROKES.length;
export const widthFor = (share) =>
  Math.max(Math.min(innerWidth, 1400) * (innerWidth > 760 ? share : 1) - 70, 280);

const stroke = (at) => ({
  stroke: STROKES[at][0],
  "stroke-dasharray": STROKES[at][1],
  "stroke-width": 1.8,
  fill: "none",
});

function ticks(low, high) {
  const rough = (high - low || 1) / 6;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const first = Math.floor(low / step);
  const last = Math.max(Math.ceil(high / step), first + 1);
  return Array.from({ length: last - first + 1 }, (_, at) => (first + at) * step);
}

// As many of the points' labels as fit side by side.
function labelsAlong(points, x, width) {
  let free = 0;
  return points.flatMap((point) => {
    const half = String(point.label).length * 3.6;
    const middle = Math.min(Math.max(x(point), half), width - half);
    if (middle - half < free) return [];
    free = middle + half + 30;
    return svg("text", { x: middle, y: BOTTOM + 18, "text-anchor": "middle" }, point.label);
  });
}

function plot(all, { width, format, floor }) {
  const points = all.flatMap((line) => line.points);
  const lowest = floor ?? Math.min(...points.map((point) => point.value));
  const levels = ticks(lowest, Math.max(...points.map((point) => point.high ?? point.value)));
  const right = width - 12;
  const first = all[0].points;
  const span = first.at(-1).x - first[0].x;
  const x = (point) => (span ? LEFT + ((right - LEFT) * (point.x - first[0].x)) / span : (LEFT + right) / 2);
  const y = (value) => BOTTOM - ((BOTTOM - 10) * (value - levels[0])) / (levels.at(-1) - levels[0]);
  const path = (own, key) =>
    own.map((point) => `${x(point).toFixed(1)},${y(point[key]).toFixed(1)}`).join(" ");

  const grid = levels.map((level) => [
    svg("line", { x1: LEFT, x2: right, y1: y(level), y2: y(level), stroke: "#e3e7ed" }),
    svg("text", { x: LEFT - 6, y: y(level) + 4, "text-anchor": "end" }, format(level)),
  ]);
  // A keyboard reaches the same documents through the table of numbers.
  function dot(point, fill) {
    const look = {
      class: "point",
      cx: x(point),
      cy: y(point.value),
      r: 3,
      fill,
      stroke: "#000",
      "stroke-opacity": 0,
      "stroke-width": 10,
    };
    const circle = svg("circle", look, svg("title", {}, `${point.label}: ${format(point.value)}`));
    return point.href ? svg("a", { href: point.href, tabindex: -1 }, circle) : circle;
  }
  const drawn = all.map(({ points: own }, at) => [
    own[0].low !== undefined &&
      svg("polygon", {
        points: `${path(own, "high")} ${path(own.toReversed(), "low")}`,
        fill: STROKES[at][0],
        opacity: 0.15,
      }),
    svg("polyline", { points: path(own, "value"), ...stroke(at) }),
  ]);
  const dots = all.map(({ points: own }, at) =>
    own.map((point) => dot(point, own.length > 40 ? "none" : STROKES[at][0])),
  );
  return [grid, labelsAlong(first, x, width), drawn, dots];
}

function picture(all, options) {
  const legend = all.map(({ name }, at) => {
    const level = HEIGHT + 14 + 18 * at;
    return [
      svg("line", { x1: LEFT, x2: LEFT + 26, y1: level, y2: level, ...stroke(at) }),
      svg("text", { x: LEFT + 32, y: level + 4 }, name),
    ];
  });
  const drawing = [plot(all, { ...options, width: SAVED_WIDTH }), legend];
  return { drawing, width: SAVED_WIDTH, height: HEIGHT + 12 + 18 * all.length };
}

// A line has a `name` and `points`, each with `x`, `label` and `value`, and perhaps an interval and an `href`.
export function lines(all, options) {
  const sample = (at) =>
    svg(
      "svg",
      { viewBox: "0 0 26 8", "aria-hidden": "true" },
      svg("line", { x1: 0, x2: 26, y1: 4, y2: 4, ...stroke(at) }),
    );
  return el(
    "figure",
    { "aria-label": options.title },
    all.length > 1 &&
      el(
        "div",
        { class: "legend" },
        all.map((line, at) => el("span", {}, sample(at), text(line.name))),
      ),
    svg("svg", { viewBox: `0 0 ${options.width} ${HEIGHT}`, "aria-hidden": "true" }, plot(all, options)),
    saveBar(pictureButtons(options.title, () => picture(all, options))),
  );
}

function numbersOverTime(all) {
  const linked = (point) => el("a", { href: point.href }, withInterval(point));
  const rows = all[0].points.map((point, at) => [
    point.label,
    count(point.documents),
    ...all.map((line) => linked(line.points[at])),
  ]);
  const asRows = () => [
    ["period", "documents", "topic", "share", "low", "high"],
    ...all.flatMap(({ name, points }) =>
      points.map((point) => [point.label, point.documents, name, point.value, point.low, point.high]),
    ),
  ];
  return table(
    "Shares over time",
    ["Period", "Documents", ...all.map((line) => text(line.name))],
    rows,
    asRows,
  );
}

// Each of the series has a topic's `id` and `name`, and its `values` from `valuesOf`.
export function overTime(series, leftOut, width) {
  const dated = (value, topic) => ({
    ...value,
    x: Date.parse(`${value.label.replace(" ", "T")}${value.label.length > 10 ? "Z" : ""}`),
    label: periodName(value.label),
    href: documentsAddress({ topic, period: value.label }),
  });
  const all = series.map(({ id, name, values }) => ({
    name,
    points: values.map((value) => dated(value, id)),
  }));
  const meaning =
    all[0].points[0].low === undefined
      ? "Its share of the words in each period."
      : "Its share of the average document. The band is a 95% interval: where it is wide, there were too few documents to be sure.";
  return [
    note(
      meaning,
      " Choose a point to read its documents.",
      leftOut > 0 && ` ${count(leftOut)} earlier or undated periods are only in the model's table.`,
    ),
    lines(all, { title: "Share over time", width, format: percent, floor: 0 }),
    folded("The numbers", () => numbersOverTime(all)),
  ];
}
