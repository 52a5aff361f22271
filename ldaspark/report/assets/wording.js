// The words of a topic that a group or a period uses more than the rest do.
import { data, groupValue, percent, periodName } from "data";
import { card, joined, note, text } from "dom";
import { nameOf } from "edits";
import { table } from "tables";

const WORDS = 6;

const byTopic = Map.groupBy(data.wording, ([topic]) => topic);

// A column of null stands for the periods.
export function wording(topic, column) {
  const own = (byTopic.get(topic.id) ?? []).filter((row) => row[1] === column);
  if (!own.length) return null;
  const name = column === null ? periodName : groupValue;
  const word = ([, , , spelling, share, baseline]) => [
    text(spelling),
    ` ${percent(share)} against ${percent(baseline)}`,
  ];
  const rows = [...Map.groupBy(own, (row) => row[2])]
    .sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }))
    .map(([value, words]) => [text(name(value)), joined(words.slice(0, WORDS).map(word), "; ")]);
  const by = column ?? data.period;
  return card(
    ["Its wording by ", text(by)],
    note(
      "The share of the topic's documents that use a word, there and elsewhere. Each difference is more than chance would explain.",
    ),
    table(`Wording by ${by}: ${nameOf(topic)}`, [text(by), "Uses more"], rows),
  );
}
