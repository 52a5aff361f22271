// One table with a row for each topic, to take away.
import { largest, percent, topWords } from "data";
import { card, el, heading, note, text } from "dom";
import { isHidden, nameOf } from "edits";
import { trendOf } from "findings";
import { library } from "library";
import { badges, link } from "list";
import { table } from "tables";

const EXAMPLE = 200; // characters

export function summaryView() {
  function example(topic) {
    const whole = [...(library[topic.documents[0]]?.text ?? "").slice(0, 4 * EXAMPLE).replace(/\s+/g, " ")];
    return whole.slice(0, EXAMPLE).join("") + (whole.length > EXAMPLE ? "…" : "");
  }
  const words = (topic) => topWords(topic).join(", ");
  const rows = largest.map((topic) => [
    [link(topic), badges(topic)],
    percent(topic.share),
    trendOf(topic),
    text(words(topic)),
    el("bdi", { class: "note" }, example(topic)),
  ]);
  const asRows = () => [
    ["topic", "name", "share", "trend", "top words", "example", "hidden", "flags", "description"],
    ...largest.map((topic) => [
      topic.id,
      nameOf(topic),
      topic.share,
      trendOf(topic),
      words(topic),
      example(topic),
      isHidden(topic) ? "yes" : "",
      topic.flags.join(", "),
      topic.description,
    ]),
  ];
  return [
    heading("All topics in one table"),
    card(
      "The largest first",
      note("A share here is of all the words."),
      table("Topics", ["Name", "Share", "Trend", "Top words", "An example"], rows, asRows),
    ),
  ];
}
