// The topics laid out by their words. A label is drawn only where it covers no other.
import { largest } from "data";
import { svg } from "dom";
import { nameOf } from "edits";
import { address } from "route";

export function map(width) {
  const height = Math.min(width * 1.1, 520);
  const pen = document.createElement("canvas").getContext("2d");
  pen.font = "12px system-ui, sans-serif";
  const [taken, circles, labels] = [[], [], []];
  for (const topic of largest) {
    const [x, y] = [30 + topic.point[0] * (width - 60), 30 + topic.point[1] * (height - 60)];
    const radius = 2 + Math.min(Math.sqrt(topic.share * width * 7), 26);
    // The list of topics is the way for a keyboard.
    circles.push(svg("a", { href: address({ view: "topics", topic: topic.id }), tabindex: -1 },
      svg("circle", { class: "point", cx: x, cy: y, r: radius }, svg("title", {}, nameOf(topic)))));
    const name = [...nameOf(topic)].slice(0, 28).join("");
    const half = pen.measureText(name).width / 2 + 4;
    const middle = Math.min(Math.max(x, half), width - half);
    const isFree = (level) => taken.every((box) => Math.abs(box.middle - middle) > box.half + half || Math.abs(box.level - level) > 17);
    const level = [y + 4, y - 10, y + 18].find(isFree);
    if (level !== undefined && taken.length < 80) {
      taken.push({ middle, half, level });
      labels.push(svg("text", { x: middle, y: level, "text-anchor": "middle" }, name));
    }
  }
  return svg("svg", { class: "map", viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" }, circles, labels);
}
