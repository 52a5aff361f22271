// The list, and beside it one topic.
import { bars } from "bars";
import { overTime, widthFor } from "charts";
import { byId, changeOf, data, largest, percent, topWords, valuesOf } from "data";
import { groupValue } from "documents";
import { card, caution, el, heading, joined, note, pair, refill, text } from "dom";
import { editor } from "editing";
import { nameOf } from "edits";
import { entry } from "entries";
import { verdict } from "findings";
import { groupLink } from "groups";
import { coverage } from "library";
import { badges, flagName, link, missingTopic, picker } from "list";
import { address, adjust, documentsAddress } from "route";
import { patternOf } from "search";

const DOCUMENTS = 4;

export function wordBars(topic, relevance = 1, shared = []) {
  const score = ([, phi, overall]) => Math.log(phi) - (1 - relevance) * Math.log(overall);
  const best = topic.words.toSorted((a, b) => score(b) - score(a)).slice(0, 15);
  const label = (word) => el(shared.includes(word) ? "mark" : "span", { class: "word" }, text(word));
  return bars(
    `Words of ${nameOf(topic)}`,
    best.map(([word, value]) => ({ name: word, label: label(word), value })),
  );
}

function words(topic, { relevance = 1 }) {
  const shown = el("div", {}, wordBars(topic, Number(relevance)));
  function oninput({ target }) {
    adjust({ relevance: target.value });
    refill(shown, wordBars(topic, Number(target.value)));
  }
  const range = { id: "relevance", type: "range", min: 0, max: 1, step: 0.2, value: relevance };
  const slider = el("input", { ...range, "aria-label": "From distinctive to frequent words", oninput });
  return card(
    "Words",
    note("Each word's share of the topic."),
    el("div", { class: "controls note" }, "distinctive", slider, "frequent"),
    shown,
  );
}

function documents(topic, all) {
  if (!all.length) return card("Documents", note(coverage()));
  const pattern = patternOf(topWords(topic, 15));
  const shown = topic.documents
    .slice(0, DOCUMENTS)
    .map((number) => entry(all[number], pattern, documentsAddress({ topic: topic.id, document: number })));
  return card(
    "Documents",
    el("a", { href: documentsAddress({ topic: topic.id }) }, "Search all of its documents"),
    shown,
  );
}

function changed(topic) {
  const change = changeOf.get(topic.id);
  if (!change) return null;
  const listed = (verb, list) => list.length > 0 && [` It ${verb} `, joined(list.map(text)), "."];
  return note(
    `Since the last model: ${change.status}.`,
    change.status !== "new" && [listed("gained", change.words_added), listed("lost", change.words_removed)],
  );
}

function flagged(topic) {
  return topic.flags.map((flag, at) => {
    const [meaning, cure] = data.flags[flag];
    return caution(
      `Flagged ${flagName(flag)}: ${meaning}. `,
      text(topic.evidence[at] ?? ""),
      ` Cure: ${cure}.`,
    );
  });
}

function byGroup(topic, groups) {
  const { column } = groups;
  const rows = valuesOf(groups, topic).map((row) => ({
    ...row,
    name: groupValue(row.label),
    label: groupLink(column, row.label),
    href: documentsAddress({ topic: topic.id, column, group: groupValue(row.label) }),
  }));
  const meaning = note("Its share of the average document. A bar leads to those documents.");
  return rows.length > 0 && card(["By ", text(column)], meaning, bars(`${nameOf(topic)} by ${column}`, rows));
}

function introduction(topic) {
  const nearest = topic.nearest.map((id) => byId.get(id));
  const compared = address({
    view: "compare",
    topics: [topic, ...nearest.slice(0, 1)].map((each) => each.id),
  });
  const hasCharts = data.periods.labels.length > 0 || data.groups.length > 0;
  return [
    el("p", {}, `Topic ${topic.id} is ${percent(topic.share)} of all the words. `, verdict(topic)),
    note(
      hasCharts &&
        "The charts and the trend use another share, that of the average document, in which a long document counts no more than a short one. ",
      `The coherence of its main words is ${topic.npmi.toFixed(2)}, where 0 is chance and 1 is always together. `,
      nearest.length > 0 && ["It is nearest to ", joined(nearest.map(link)), ". "],
      el("a", { href: compared }, "Compare"),
    ),
  ];
}

function detail(topic, state, all) {
  const values = valuesOf(data.periods, topic);
  const series = [{ id: topic.id, name: nameOf(topic), values }];
  return el(
    "div",
    { id: "detail" },
    el("a", { class: "back", href: address({ ...state, topic: null }) }, "← All topics"),
    el(
      "section",
      { class: "card" },
      heading(text(nameOf(topic)), badges(topic)),
      introduction(topic),
      changed(topic),
      flagged(topic),
      editor(topic),
    ),
    pair(documents(topic, all), words(topic, state)),
    values.length > 0 && card("Over time", overTime(series, data.periods.leftOut, widthFor(0.74))),
    data.groups.map((groups) => byGroup(topic, groups)),
  );
}

export function topicsView(state, all) {
  const chosen = byId.get(Number(state.topic ?? Number.NaN));
  if (state.topic && !chosen) return missingTopic(state.topic);
  const topic = chosen ?? largest[0];
  return el(
    "div",
    { class: chosen ? "browser chosen" : "browser" },
    picker(topic),
    detail(topic, state, all),
  );
}
