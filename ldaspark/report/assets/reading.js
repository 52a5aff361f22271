// One document, whole, with its mixture of topics.
import { bars } from "bars";
import { byId, count, data, topWords } from "data";
import { card, caution, el, heading, joined, note, pair, text } from "dom";
import { nameOf } from "edits";
import { marked, origin } from "entries";
import { library } from "library";
import { link } from "list";
import { address } from "route";
import { parse, patternOf } from "search";

const COLOURS = ["#dbe9fb", "#fde3cc", "#d7f0e3", "#eddcf5", "#fbdce6", "#f1eec9"];

// Each passage has its topic's colour. The name stands wherever the topic changes.
function byPassage(document, pattern) {
  const characters = [...document.text];
  const topics = [...new Set(document.passages.map(([, id]) => id))];
  let start = 0;
  return document.passages.map(([length, id], at) => {
    const end = at + 1 < document.passages.length ? start + length : characters.length;
    const words = characters.slice(start, end).join("");
    start = end;
    const topic = byId.get(id);
    const style = topic && `background: ${COLOURS[topics.indexOf(id) % COLOURS.length]}`;
    const isNew = topic && id !== document.passages[at - 1]?.[1];
    return el(
      "span",
      { class: "passage", style },
      isNew && el("span", { class: "about" }, link(topic)),
      marked(words, pattern),
    );
  });
}

export function readingView(state) {
  const document = library[Number(state.document)];
  const back = el("a", { href: address({ ...state, document: null }) }, "← Documents");
  if (!document)
    return [heading("No such document"), caution("This page does not hold that document. ", back)];
  const query = parse(state.search ?? "");
  const [top] = document.mixture;
  const pattern = query.isEmpty ? top && patternOf(topWords(top.topic, 15)) : query.marks;
  const rows = document.mixture.map(({ topic, weight }) => ({
    name: nameOf(topic),
    label: link(topic),
    value: weight,
  }));
  const length = [...document.text].length;
  return [
    back,
    heading("Document ", text(document.id)),
    note(joined(origin(document), " · ")),
    pair(
      card(
        "Text",
        el(
          "p",
          { class: "whole", dir: "auto" },
          document.passages.length ? byPassage(document, pattern) : marked(document.text, pattern),
        ),
        document.text.endsWith(data.documents.cutMark) &&
          note(`The page holds only its first ${count(length)} characters.`),
      ),
      card(
        "Its topics",
        bars(
          { title: `Topics of document ${document.id}`, meaning: "Share of this document's words." },
          rows,
        ),
      ),
    ),
  ];
}
