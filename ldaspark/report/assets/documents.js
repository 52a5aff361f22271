// A topic's typical documents, with its words marked.
import { percent } from "data";
import { el, folded, note, refill, text } from "dom";

const [OPENING, AT_FIRST] = [320, 4];
const LETTER = "[[\\p{L}\\p{M}\\p{N}]--[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}]]";

function marker(topic) {
  const words = topic.words.map(([word]) => word).sort((a, b) => b.length - a.length);
  const escaped = (word) => [...word].map((each) => (each === "_" ? "[ _\\-]" : `\\u{${each.codePointAt(0).toString(16)}}`)).join("");
  const pattern = new RegExp(`(?<!${LETTER})(${words.map(escaped).join("|")})(?!${LETTER})`, "iv");
  return (passage) => passage.split(pattern).map((part, at) => (at % 2 ? el("mark", {}, part) : part));
}

function entry([id, weight, passage], mark) {
  const opening = passage.length > OPENING + 40 ? `${passage.slice(0, OPENING).replace(/ \S{0,40}$/, "")}…` : passage;
  const body = el("span", {}, mark(opening));
  const onclick = ({ target }) => {
    const open = target.ariaExpanded !== "true";
    refill(body, mark(open ? passage : opening));
    Object.assign(target, { ariaExpanded: open, textContent: open ? "Less" : "More" });
  };
  return el("div", { class: "document" }, note("Document ", text(id), `, ${percent(weight).replace(".0", "")} about this topic`),
    el("p", { dir: "auto" }, body, " ", opening !== passage && el("button", { "aria-expanded": "false", onclick }, "More")));
}

export function documents(topic) {
  if (!topic.documents.length) return note("No document is mainly about this topic.");
  const mark = marker(topic);
  const [first, rest] = [topic.documents.slice(0, AT_FIRST), topic.documents.slice(AT_FIRST)];
  return [
    !first[0][2] && note("To read them here, train with the text column in --keep-columns."),
    first.map((each) => entry(each, mark)),
    rest.length > 0 && folded(`${rest.length} more`, () => el("div", {}, rest.map((each) => entry(each, mark)))),
  ];
}
