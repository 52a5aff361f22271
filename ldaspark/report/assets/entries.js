// A document in a list: where it is from, and a few lines of it with some words marked.
import { data, languageName, percent, periodName } from "data";
import { el, joined, note, text } from "dom";
import { isHidden } from "edits";
import { languages } from "library";
import { link } from "list";
import { spansOf } from "search";

const SHOWN = 320; // characters
const BEFORE_A_MARK = 80;

export function marked(passage, pattern) {
  const bounds = [0, ...spansOf(passage, pattern).flat(), passage.length];
  const parts = bounds.slice(1).map((end, at) => passage.slice(bounds[at], end));
  return parts.map((part, at) => (at % 2 ? el("mark", {}, part) : part));
}

// The part around the first mark, cut at spaces.
function snippet(whole, pattern) {
  const passage = whole.replace(/\s+/g, " ");
  const found = spansOf(passage, pattern)[0]?.[0] ?? 0;
  const start = found < SHOWN - BEFORE_A_MARK ? 0 : found - BEFORE_A_MARK;
  let part = passage.slice(start, start + SHOWN);
  if (start > 0) part = `…${part.replace(/^\S{0,40} /, "")}`;
  return start + SHOWN < passage.length ? `${part.replace(/ \S{0,40}$/, "")}…` : part;
}

export function origin(document) {
  const groups = document.groups.map(
    (group, at) => group !== null && [text(data.groups[at].column), ": ", text(group)],
  );
  const date = document.date ?? (document.period && periodName(document.period));
  const language = languages.length > 1 && document.language && languageName(document.language);
  return [date && text(date), ...groups, language].filter(Boolean);
}

export function entry(document, pattern, href) {
  const largest = document.mixture.filter(({ topic }) => !isHidden(topic)).slice(0, 2);
  const topics = largest.map(({ topic, weight }) => [link(topic), ` ${percent(weight).replace(".0", "")}`]);
  return el(
    "article",
    { class: "document" },
    note(
      joined(
        [
          el("a", { class: "open", id: `document-${document.number}`, href }, "Document ", text(document.id)),
          ...origin(document),
          ...topics,
        ],
        " · ",
      ),
    ),
    el("p", { dir: "auto" }, marked(snippet(document.text, pattern), pattern)),
  );
}
