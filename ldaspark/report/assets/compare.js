// Several topics over time on one scale, and two topics' words side by side.
import { MOST_LINES, overTime, widthFor } from "charts";
import { byId, data, largest, topWords, valuesOf } from "data";
import { card, choice, el, heading, note, pair } from "dom";
import { nameOf } from "edits";
import { link, missingTopic, options } from "list";
import { go } from "route";
import { wordBars } from "topic";

export function compareView(state) {
  const ids = (state.topics ?? "").split(",").filter(Boolean);
  const lacking = ids.find((id) => !byId.has(Number(id)));
  if (lacking) return missingTopic(lacking);
  const asked = ids.map((id) => byId.get(Number(id)));
  const topics = (asked.length ? asked : largest.slice(0, 2)).slice(0, MOST_LINES);
  const put = (at) => (id) =>
    go({ topics: topics.map((topic) => topic.id).toSpliced(at, 1, ...(id ? [id] : [])) });
  const slots = [...topics, null]
    .slice(0, MOST_LINES)
    .map((topic, at) =>
      choice(
        `compared-${at}`,
        topic ? `Topic ${at + 1}` : "Add",
        [["", "none"], ...options(largest)],
        topic?.id,
        put(at),
      ),
    );
  const series = topics
    .map((topic) => ({ id: topic.id, name: nameOf(topic), values: valuesOf(data.periods, topic) }))
    .filter(({ values }) => values.length);
  const two = topics.slice(0, 2);
  return [
    heading("Compare topics"),
    el("div", { class: "controls" }, slots),
    series.length
      ? card("Over time", overTime(series, data.periods.leftOut, widthFor(1)))
      : note("To compare topics over time, train with --date-column."),
    two.length > 1 && [
      note("The first two topics' words. Those that both have are marked."),
      pair(two.map((topic, at) => card(link(topic), wordBars(topic, 1, topWords(two[1 - at], 15))))),
    ],
  ];
}
