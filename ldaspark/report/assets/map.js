// The topics laid out by their words. A label is drawn only where it covers no other.
import { largest } from "data";
import { svg } from "dom";
import { isHidden, nameOf } from "edits";
import { address } from "route";
import { pictureButtons, saveBar } from "saving";

const MOST_LABELS = 80;
const SAVED_WIDTH = 1100;

function picture(width) {
  const height = Math.min(width * 1.1, 520);
  const pen = document.createElement("canvas").getContext("2d");
  pen.font = "12px system-ui, sans-serif";
  const taken = [];
  const circles = [];
  const labels = [];
  for (const topic of largest.filter((each) => !isHidden(each))) {
    const x = 30 + topic.point[0] * (width - 60);
    const y = 30 + topic.point[1] * (height - 60);
    const radius = 2 + Math.min(Math.sqrt(topic.share * width * 7), 26);
    const look = {
      class: "point",
      cx: x,
      cy: y,
      r: radius,
      fill: "#6f9fdc",
      "fill-opacity": 0.55,
      stroke: "#fff",
    };
    // The list of topics is the way for a keyboard.
    const target = { href: address({ view: "topics", topic: topic.id }), tabindex: -1 };
    circles.push(svg("a", target, svg("circle", look, svg("title", {}, nameOf(topic)))));

    const name = [...nameOf(topic)].slice(0, 28).join("");
    const half = pen.measureText(name).width / 2 + 4;
    const middle = Math.min(Math.max(x, half), width - half);
    const isFree = (level) =>
      taken.every(
        (box) => Math.abs(box.middle - middle) > box.half + half || Math.abs(box.level - level) > 17,
      );
    const level = [y + 4, y - 10, y + 18].find(isFree);
    if (level !== undefined && taken.length < MOST_LABELS) {
      taken.push({ middle, half, level });
      labels.push(svg("text", { x: middle, y: level, "text-anchor": "middle" }, name));
    }
  }
  return { drawing: [circles, labels], width, height };
}

export function map(width) {
  const { drawing, height } = picture(width);
  return [
    svg("svg", { class: "map", viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" }, drawing),
    saveBar(pictureButtons("A map of the topics", () => picture(SAVED_WIDTH))),
  ];
}
