// One document, whole, with its mixture of topics.
import { bars } from "bars";
import { count, data, topWords } from "data";
import { card, caution, el, heading, joined, note, pair, text } from "dom";
import { nameOf } from "edits";
import { marked, origin } from "entries";
import { link } from "list";
import { address } from "route";
import { parse, patternOf } from "search";

export function readingView(state, all) {
  const document = all[Number(state.document)];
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
        el("p", { class: "whole", dir: "auto" }, marked(document.text, pattern)),
        document.text.endsWith(data.documents.cutMark) &&
          note(`The page holds only its first ${count(length)} characters.`),
      ),
      card("Its topics", bars("Topics of a document", rows)),
    ),
  ];
}
