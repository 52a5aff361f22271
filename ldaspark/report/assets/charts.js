// Charts of lines, each with its numbers as a table.
import {
  count,
  data,
  OF_A_DOCUMENT,
  OF_THE_WORDS,
  percent,
  periodName,
  WHY_SHARES_DIFFER,
  withInterval,
} from "data";
import { el, folded, note, svg, text } from "dom";
import { linkTo } from "library";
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
const REACH = 9; // pixels from a point within which a click is on it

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
  // A point's target ends halfway to its neighbours, so that no two overlap.
  // A keyboard reaches the same documents through the table of numbers.
  function target(point, own, name) {
    const middle = y(point.value);
    const others = points
      .filter((other) => other.x === point.x)
      .map((other) => (y(other.value) + middle) / 2);
    const top = Math.max(middle - REACH, ...others.filter((level) => level < middle));
    const bottom = Math.min(middle + REACH, ...others.filter((level) => level > middle));
    const half = Math.min(REACH, (right - LEFT) / own.length / 2);
    const area = svg(
      "rect",
      { class: "point", x: x(point) - half, y: top, width: 2 * half, height: bottom - top, fill: "none" },
      svg("title", {}, `${name}, ${point.label}: ${format(point.value)}`),
    );
    return point.href ? svg("a", { href: point.href, tabindex: -1 }, area) : area;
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
    own.length > 40
      ? []
      : own.map((point) => svg("circle", { cx: x(point), cy: y(point.value), r: 3, fill: STROKES[at][0] })),
  );
  const targets = all.map(({ name, points: own }) => own.map((point) => target(point, own, name)));
  return [grid, labelsAlong(first, x, width), drawn, dots, targets];
}

function picture(all, options) {
  const key = all.map(({ name }, at) => [svg("line", { x1: 0, x2: 26, y1: 6, y2: 6, ...stroke(at) }), name]);
  if (all[0].points[0]?.low !== undefined)
    key.push([svg("rect", { width: 26, height: 12, fill: STROKES[0][0], opacity: 0.15 }), "95% interval"]);
  return { drawing: plot(all, { ...options, width: SAVED_WIDTH }), width: SAVED_WIDTH, height: HEIGHT, key };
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
    saveBar(pictureButtons(options, () => picture(all, options))),
  );
}

function numbersOverTime(title, all) {
  const linked = (point) =>
    point.href ? el("a", { href: point.href }, withInterval(point)) : withInterval(point);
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
  return table(title, ["Period", "Documents", ...all.map((line) => text(line.name))], rows, asRows);
}

// Each of the series has a topic's `id` and `name`, and its `values` from `valuesOf`.
export function overTime(series, leftOut, width) {
  const dated = (value, topic) => ({
    ...value,
    x: Date.parse(`${value.label.replace(" ", "T")}${value.label.length > 10 ? "Z" : ""}`),
    label: periodName(value.label),
    href: linkTo({ topic, period: value.label }),
  });
  const all = series.map(({ id, name, values }) => ({
    name,
    points: values.map((value) => dated(value, id)),
  }));
  const hasIntervals = all[0].points[0].low !== undefined;
  const meaning = hasIntervals ? OF_A_DOCUMENT : OF_THE_WORDS;
  const title = `Share by ${data.period}: ${all.map(({ name }) => name).join("; ")}`;
  return [
    note(
      meaning,
      hasIntervals &&
        " The band is a 95% interval: where it is wide, there were too few documents to be sure.",
      " Choose a point to read its documents.",
      leftOut > 0 && ` ${count(leftOut)} earlier or undated periods are only in the model's table.`,
    ),
    lines(all, { title, meaning: `${meaning} ${WHY_SHARES_DIFFER}`, width, format: percent, floor: 0 }),
    folded("The numbers", () => numbersOverTime(title, all)),
  ];
}
