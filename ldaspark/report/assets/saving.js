// Files to take away: a table as CSV, and a chart as SVG or PNG.
import { button, el } from "dom";
import { framed } from "frame";

const PNG_SCALE = 3;
// A spreadsheet would run the first kind of text as a formula, and would drop digits from the second.
const FORMULA = /^['\s]*[=+\-@]/;
const NOT_A_NUMBER = /^(0\d+|\d{12,}|\d+e\d+)$/i;
const NOT_IN_XML = /[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;
const LONGEST_CELL = 32000;
const LONGEST_NAME = 80;

export function save(name, content) {
  const href = URL.createObjectURL(new Blob([content]));
  el("a", { href, download: name }).click();
}

function fileName(title, extension) {
  const words = title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return `${[...words.join("-")].slice(0, LONGEST_NAME).join("")}.${extension}`;
}

function cell(value) {
  if (typeof value === "number") return String(value);
  const words = String(value ?? "").slice(0, LONGEST_CELL);
  const guard = FORMULA.test(words) || NOT_A_NUMBER.test(words) ? "'" : "";
  return `"${guard}${words.replaceAll('"', '""')}"`;
}

// The byte-order mark tells Excel that the file is UTF-8.
export const asCsv = (rows) => `\ufeff${rows.map((row) => `${row.map(cell).join(",")}\r\n`).join("")}`;

export function csvButton(title, makeRows) {
  const act = () => save(fileName(title, "csv"), asCsv(makeRows()));
  return button("CSV", act, { class: "save", "aria-label": `Save as CSV: ${title}` });
}

function asSvg(caption, picture) {
  const whole = framed(caption, picture);
  for (const link of whole.querySelectorAll("a")) link.replaceWith(...link.childNodes);
  return new XMLSerializer().serializeToString(whole).replace(NOT_IN_XML, " ");
}

async function asPng(markup) {
  const image = el("img", { src: `data:image/svg+xml,${encodeURIComponent(markup)}` });
  await image.decode();
  const scale = Math.min(PNG_SCALE, 16000 / image.height);
  const canvas = el("canvas", { width: image.width * scale, height: image.height * scale });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

export function pictureButtons(caption, makePicture) {
  const { title } = caption;
  const makers = { png: asPng, svg: (markup) => markup };
  return Object.entries(makers).map(([extension, make]) => {
    const kind = extension.toUpperCase();
    const act = async () => save(fileName(title, extension), await make(asSvg(caption, makePicture())));
    return button(kind, act, { class: "save", "aria-label": `Save as ${kind}: ${title}` });
  });
}

export const saveBar = (...buttons) => el("div", { class: "saves" }, buttons);
