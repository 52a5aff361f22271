// The documents: search their text, and filter them by topic, period and group.
import { byId, count, data, largest, percent, periodName, plural, topWords } from "data";
import { button, card, caution, choice, controls, el, heading, joined, note, refill } from "dom";
import { nameOf } from "edits";
import { entry } from "entries";
import { coverage, weightOf } from "library";
import { link, missingTopic, options } from "list";
import { readingView } from "reading";
import { address, adjust, current, go } from "route";
import { csvButton, saveBar } from "saving";
import { parse, patternOf } from "search";

const AT_A_TIME = 30;
const GOOD_PART = 0.2; // of a document, from which it counts for a topic that does not lead it
const ANY = ["", "any"];

// An empty group cannot stand in an address, where it would mean any group.
export const groupValue = (group) => group || "(blank)";

function groupOf(document, column) {
  const group = document.groups[data.groups.findIndex((each) => each.column === column)];
  return group == null ? "(none)" : groupValue(group);
}

function found(
  all,
  { search = "", topic: id, period, until = period, column = data.groups[0]?.column, group },
) {
  const query = parse(search);
  const topic = byId.get(Number(id ?? Number.NaN));
  const tests = [
    topic && ((each) => each.mixture[0]?.topic === topic || weightOf(each, topic) >= GOOD_PART),
    period && ((each) => each.period !== null && period <= each.period && each.period <= until),
    group && ((each) => groupOf(each, column) === group),
    !query.isEmpty && ((each) => query.matches(each.folded)),
  ].filter(Boolean);
  const hits = all.filter((each) => tests.every((test) => test(each)));
  const scores = new Map(
    hits.map((each) => [each, (query.hasPhrase(each.folded) ? 2 : 0) + (topic ? weightOf(each, topic) : 0)]),
  );
  hits.sort((a, b) => scores.get(b) - scores.get(a));
  return { hits, pattern: query.isEmpty ? topic && patternOf(topWords(topic, 15)) : query.marks };
}

function theirTopics(hits) {
  const totals = new Map();
  for (const { topic, weight } of hits.flatMap((each) => each.mixture)) {
    totals.set(topic, (totals.get(topic) ?? 0) + weight / hits.length);
  }
  const main = [...totals].sort((a, b) => b[1] - a[1]).slice(0, 4);
  return note(
    "Their main topics: ",
    joined(main.map(([topic, share]) => [link(topic), ` ${percent(share)}`])),
    ".",
  );
}

function asRows(hits) {
  const row = ({ id, date, groups, mixture: [top], text }) => [
    id,
    date,
    ...data.groups.map((_, at) => groups[at]),
    top && nameOf(top.topic),
    top?.weight,
    text,
  ];
  return [
    ["id", "date", ...data.groups.map((each) => each.column), "top topic", "weight", "text"],
    ...hits.map(row),
  ];
}

function results(all) {
  const state = current();
  const { hits, pattern } = found(all, state);
  const shown = Number(state.shown) || AT_A_TIME;
  const more = button("Show more", () => go({ shown: shown + 3 * AT_A_TIME }), { id: "more" });
  return [
    el(
      "p",
      { role: "status" },
      hits.length ? `${plural(hits.length, "document")}.` : "No document on this page matches.",
    ),
    hits.length > 0 && [theirTopics(hits), saveBar(csvButton("Documents", () => asRows(hits)))],
    hits.slice(0, shown).map((each) => entry(each, pattern, address({ ...state, document: each.number }))),
    hits.length > shown && note(`These are the first ${count(shown)}. `, more),
  ];
}

function filters(all, state) {
  const withChosen = (values, chosen) => [...new Set([...values, chosen])].filter(Boolean).sort();
  const periods = withChosen(
    all.map((each) => each.period),
    state.period,
  ).map((period) => [period, periodName(period)]);
  const groupChoice = ({ column }, at) => {
    const chosen = (state.column ?? data.groups[0].column) === column ? state.group : "";
    const groups = withChosen(
      all.map((each) => groupOf(each, column)),
      chosen,
    ).map((group) => [group, group]);
    return choice(`group-${at}`, column, [ANY, ...groups], chosen, (group) => go({ column, group }));
  };
  const later = periods.filter(([period]) => period >= state.period);
  return [
    choice("topic", "Topic", [ANY, ...options(largest)], state.topic, (topic) => go({ topic })),
    periods.length > 0 &&
      choice("period", "Period", [ANY, ...periods], state.period, (period) => go({ period, until: null })),
    state.period && choice("until", "to", later, state.until ?? state.period, (until) => go({ until })),
    data.groups.map(groupChoice),
  ];
}

export function documentsView(state, all) {
  if (state.document) return readingView(state, all);
  if (state.topic && !byId.has(Number(state.topic))) return missingTopic(state.topic);
  if (!all.length) return [heading("Documents"), caution(coverage())];
  const list = el("div", { id: "results" }, results(all));
  function oninput({ target }) {
    adjust({ search: target.value, shown: null });
    refill(list, results(all));
  }
  const onkeydown = ({ key }) => key === "Enter" && list.querySelector(".open")?.click();
  const hint = "Words, or a “phrase in quotes”";
  const field = el("input", {
    id: "search",
    type: "search",
    value: state.search,
    placeholder: hint,
    "aria-label": "Search documents",
    oninput,
    onkeydown,
  });
  return [heading("Documents"), note(coverage()), controls(field, filters(all, state)), card("Found", list)];
}
