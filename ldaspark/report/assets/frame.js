// What a saved picture needs to be understood alone: its title, its meaning, a key and its source.
import { data, plural } from "data";
import { svg } from "dom";

export const LINE = 16; // pixels
const MARGIN = 12;

const pen = document.createElement("canvas").getContext("2d");
const pieces = (words, granularity) =>
  [...new Intl.Segmenter(undefined, { granularity }).segment(words)].map((each) => each.segment);

export function widthOf(words, font = "12px") {
  pen.font = `${font} sans-serif`;
  return pen.measureText(words).width;
}

// Lines that fit the width. They break at spaces, and inside a word only if it is too long for one.
export function wrapped(words, width, font) {
  const fits = (line) => widthOf(line.trim(), font) <= width;
  const parts = words.split(/(?<=\s)/).flatMap((word) => (fits(word) ? word : pieces(word, "grapheme")));
  const lines = [""];
  for (const part of parts) {
    if (fits(lines.at(-1) + part)) lines[lines.length - 1] += part;
    else lines.push(part);
  }
  return lines;
}

export const paragraph = (lines, { x, y, ...look }, step = LINE) =>
  svg(
    "text",
    look,
    lines.map((line, at) => svg("tspan", { x, y: y + at * step }, line)),
  );

function source() {
  const { isScores, name } = data.subject;
  const documents = plural(data.documents.total, "document");
  const which = isScores ? `${documents} scored in ${name}` : documents;
  return `Source: ${which}; the topics of ${data.title}, trained by ldaspark on ${data.manifest.finished.slice(0, 10)}.`;
}

// A caption has a `title` and a `meaning`. A picture has a `drawing`, its size, and perhaps a `key`,
// each of whose entries is a sample 26 pixels wide and its words.
export function framed({ title, meaning }, { drawing, width, height, key = [] }) {
  let y = 0;
  function block(words, { x = 0, step = LINE, font, ...look } = {}) {
    const lines = wrapped(words, width - x, font);
    const top = y + step;
    y += lines.length * step + 4;
    return paragraph(lines, { x, y: top, ...look }, step);
  }
  const placed = (content) => svg("g", { transform: `translate(0 ${y + 6})` }, content);
  const parts = [
    block(title, { step: 20, font: "bold 16px", "font-size": 16, "font-weight": "bold" }),
    block(meaning),
    placed(drawing),
  ];
  y += height + 6;
  for (const [sample, words] of key) parts.push(placed(sample), block(words, { x: 34 }));
  parts.push(block(source(), { fill: "#566070" }));
  const size = { width: width + 2 * MARGIN, height: y + 2 * MARGIN };
  const corner = { x: -MARGIN, y: -MARGIN };
  return svg(
    "svg",
    {
      ...size,
      viewBox: [corner.x, corner.y, size.width, size.height].join(" "),
      "font-family": "sans-serif",
      "font-size": 12,
    },
    svg("rect", { ...corner, ...size, fill: "#fff" }),
    parts,
  );
}
