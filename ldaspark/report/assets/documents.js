// The documents: search their text, and filter them by topic, period and group.
import { byId, count, data, languageName, largest, percent, periodName, plural, topWords } from "data";
import { button, card, caution, choice, controls, el, heading, joined, note, refill, text } from "dom";
import { nameOf } from "edits";
import { entry } from "entries";
import { coverage, foldedText, groupOf, languages, library, select, weightOf } from "library";
import { link, missingTopic, options } from "list";
import { readingView } from "reading";
import { address, adjust, current, go } from "route";
import { csvButton, saveBar } from "saving";
import { parse, patternOf } from "search";

const AT_A_TIME = 30;
const ANY = ["", "any"];
const ORDERS = [
  ["", "best match"],
  ["newest", "newest"],
  ["oldest", "oldest"],
];

function byDate(sign) {
  const when = ({ date, period }) => (/^\d{4}-/.test(date) ? date : period);
  return (a, b) => {
    const [first, second] = [when(a), when(b)];
    return first && second ? sign * ((first > second) - (first < second)) : !first - !second;
  };
}

function found(state) {
  const query = parse(state.search ?? "");
  const topic = byId.get(Number(state.topic ?? Number.NaN));
  const { documents, isInPassing } = select(state);
  const hits = documents.filter((each) => query.isEmpty || query.matches(foldedText(each)));
  const score = (each) => (query.isEmpty ? 0 : 2 * query.rank(foldedText(each))) + weightOf(each, topic);
  const scores = new Map(hits.map((each) => [each, score(each)]));
  hits.sort((a, b) => scores.get(b) - scores.get(a));
  if (state.sort) hits.sort(byDate(state.sort === "newest" ? -1 : 1));
  const words = data.emerging?.[state.theme]?.top_words ?? (topic ? topWords(topic, 15) : []);
  return { hits, isInPassing, pattern: query.isEmpty ? patternOf(words) : query.marks };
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

function results() {
  const state = current();
  const { hits, isInPassing, pattern } = found(state);
  const shown = Number(state.shown) || AT_A_TIME;
  const more = button("Show more", () => go({ shown: shown + 3 * AT_A_TIME }), { id: "more" });
  return [
    el(
      "p",
      { role: "status" },
      hits.length ? `${plural(hits.length, "document")}.` : "No document on this page matches.",
    ),
    isInPassing && note("None of these is mostly about the topic. They only touch on it."),
    hits.length > 0 && [theirTopics(hits), saveBar(csvButton("Documents", () => asRows(hits)))],
    hits.slice(0, shown).map((each) => entry(each, pattern, address({ ...state, document: each.number }))),
    hits.length > shown && note(`These are the first ${count(shown)}. `, more),
  ];
}

function filters(state) {
  const withChosen = (values, chosen) => [...new Set([...values, chosen])].filter(Boolean).sort();
  const periods = withChosen(
    library.map((each) => each.period),
    state.period,
  ).map((period) => [period, periodName(period)]);
  const groupChoice = ({ column }, at) => {
    const chosen = (state.column ?? data.groups[0].column) === column ? state.group : "";
    const groups = withChosen(
      library.map((each) => groupOf(each, column)),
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
    languages.length > 1 &&
      choice(
        "language",
        "Language",
        [ANY, ...languages.map(([code]) => [code, languageName(code)])],
        state.language,
        (language) => go({ language }),
      ),
    periods.length > 0 && choice("sort", "Order", ORDERS, state.sort, (sort) => go({ sort })),
  ];
}

export function documentsView(state) {
  if (state.document) return readingView(state);
  if (state.topic && !byId.has(Number(state.topic))) return missingTopic(state.topic);
  if (!library.length) return [heading("Documents"), caution(coverage())];
  const list = el("div", { id: "results" }, results());
  function oninput({ target }) {
    adjust({ search: target.value, shown: null });
    refill(list, results());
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
  const theme = data.emerging?.[state.theme];
  const ofTheme =
    theme &&
    note(
      "Only those of the emerging theme ",
      text(theme.top_words.join(" ")),
      ". ",
      el("a", { href: address({ ...state, theme: null }) }, "Show all"),
    );
  return [
    heading("Documents"),
    note(coverage()),
    ofTheme,
    controls(field, filters(state)),
    card("Found", list),
  ];
}
