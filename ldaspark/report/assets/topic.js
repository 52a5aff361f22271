// The list, and beside it one topic.
import { bars } from "bars";
import { overTime, widthFor } from "charts";
import {
  byId,
  changeOf,
  data,
  groupValue,
  largest,
  OF_A_DOCUMENT,
  percent,
  plural,
  topWords,
  valuesOf,
  WHY_SHARES_DIFFER,
} from "data";
import { bullets, card, caution, el, heading, joined, note, pair, refill, text } from "dom";
import { editor } from "editing";
import { edits, nameOf } from "edits";
import { entry } from "entries";
import { sentence, verdict } from "findings";
import { groupLink } from "groups";
import { coverage, library, linkTo } from "library";
import { badges, flagName, link, missingTopic, picker } from "list";
import { address, adjust, current, documentsAddress } from "route";
import { patternOf } from "search";
import { familyLink, familyOf } from "tree";
import { wording } from "wording";

const DOCUMENTS = 4;
const FINDINGS = 5;

export function wordBars(topic, relevance = 1, shared = []) {
  const score = ([, phi, overall]) => Math.log(phi) - (1 - relevance) * Math.log(overall);
  const best = topic.words.toSorted((a, b) => score(b) - score(a)).slice(0, 15);
  const label = (word) => el(shared.includes(word) ? "mark" : "span", { class: "word" }, text(word));
  return bars(
    { title: `Words: ${nameOf(topic)}`, meaning: "Each word's share of the topic." },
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

function documents(topic) {
  if (!library.length) return card("Documents", note(coverage()));
  const pattern = patternOf(topWords(topic, 15));
  const shown = topic.documents
    .slice(0, DOCUMENTS)
    .map((number) =>
      entry(library[number], pattern, documentsAddress({ topic: topic.id, document: number })),
    );
  const href = linkTo({ topic: topic.id });
  return card(
    "Documents",
    href ? el("a", { href }, "Search all of its documents") : note("This page holds none of them."),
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

function moved({ toOrigin }) {
  if (toOrigin == null || toOrigin > 0.995) return null;
  return note(
    `Its likeness to its first self, when it got its id or a person last named it, is ${toOrigin.toFixed(2)}. `,
    "At 1 it has not moved, and under 0.5 it would count as a new topic.",
  );
}

function mergedInto(topic) {
  const done = data.changes.filter(
    (each) => each.status === "merged" && each.topic !== topic.id && each.became.includes(topic.id),
  );
  const gone = ({ topic: id, name }) => el("a", { href: address({ view: "topics", topic: id }) }, text(name));
  const planned = largest.filter((other) => edits.into[other.id] === topic.id);
  return [
    done.length > 0 && note("Merged into it: ", joined(done.map(gone)), "."),
    planned.length > 0 && note("To be merged into it: ", joined(planned.map(link)), "."),
  ];
}

function evidence(topic, flag, at) {
  const other = byId.get(topic.nearest[0]);
  if (flag === "duplicate" && other) return ["The other is ", link(other), "."];
  return text(topic.evidence[at] ?? "");
}

function flagged(topic) {
  return topic.flags.map((flag, at) => {
    const [meaning, cure] = data.flags[flag];
    return caution(
      `Flagged ${flagName(flag)}: ${meaning}. `,
      evidence(topic, flag, at),
      ` What to do: ${cure}.`,
    );
  });
}

function standingOut(topic) {
  const own = data.findings.filter((each) => each.topic === topic.id && each.kind !== "trend");
  const events = own.filter(({ period }) => period).slice(0, FINDINGS);
  const differences = own.filter(({ period }) => !period).slice(0, FINDINGS);
  const all = el("a", { href: address({ view: "findings", topic: topic.id }) }, "All its findings");
  return (
    own.length > 0 && card("Events and differences", bullets([...events, ...differences].map(sentence)), all)
  );
}

function averageShare(topic) {
  const values = valuesOf(data.periods, topic);
  if (values[0]?.low === undefined || data.periods.leftOut) return data.groups[0]?.overall[topic.id];
  const sum = (term) => values.reduce((total, each) => total + term(each), 0);
  return sum((each) => each.value * each.documents) / sum((each) => each.documents);
}

function byGroup(topic, groups) {
  const { column } = groups;
  const rows = valuesOf(groups, topic).map((row) => ({
    ...row,
    name: groupValue(row.label),
    label: groupLink(column, row.label),
    href: linkTo({ topic: topic.id, column, group: groupValue(row.label) }),
  }));
  const meaning = note(`${OF_A_DOCUMENT} A bar leads to those documents.`);
  const caption = {
    title: `Share by ${column}: ${nameOf(topic)}`,
    meaning: `${OF_A_DOCUMENT} ${WHY_SHARES_DIFFER}`,
  };
  return rows.length > 0 && card(["By ", text(column)], meaning, bars(caption, rows));
}

function introduction(topic) {
  const nearest = topic.nearest.map((id) => byId.get(id));
  const compared = address({
    view: "compare",
    topics: [topic, ...nearest.slice(0, 1)].map((each) => each.id),
  });
  const average = averageShare(topic);
  const family = familyOf(topic);
  const extent = data.subject.isScores
    ? ` of the words in the ${plural(data.documents.total, "scored document")}, and was ${percent(topic.trainingShare)} in training`
    : " of all the words";
  return [
    topic.description && el("p", { class: "description" }, text(topic.description)),
    el("p", {}, `Topic ${topic.id} is ${percent(topic.share)}${extent}. `, verdict(topic)),
    note(
      average !== undefined &&
        `The charts and the trend use its share of the average document, which is ${percent(average)}. ${WHY_SHARES_DIFFER} `,
      `The coherence of its main words is ${topic.npmi.toFixed(2)}, where 0 is chance and 1 is always together. `,
      family && [`It is in the ${family.isLoose ? "loose " : ""}family `, familyLink(family), ". "],
      nearest.length > 0 && ["It is nearest to ", joined(nearest.map(link)), ". "],
      el("a", { href: compared }, "Compare"),
    ),
  ];
}

function cards(topic) {
  const values = valuesOf(data.periods, topic);
  const series = [{ id: topic.id, name: nameOf(topic), values }];
  return [
    pair(documents(topic), words(topic, current())),
    values.length > 0 && card("Over time", overTime(series, data.periods.leftOut, widthFor(0.74))),
    standingOut(topic),
    wording(topic, null),
    data.groups.map((groups) => [byGroup(topic, groups), wording(topic, groups.column)]),
  ];
}

function detail(topic, state) {
  const below = el("div", {}, cards(topic));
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
      moved(topic),
      mergedInto(topic),
      flagged(topic),
      editor(topic, () => refill(below, cards(topic))),
    ),
    below,
  );
}

export function topicsView(state) {
  const chosen = byId.get(Number(state.topic ?? Number.NaN));
  if (state.topic && !chosen) return missingTopic(state.topic);
  const topic = chosen ?? largest[0];
  return el("div", { class: chosen ? "browser chosen" : "browser" }, picker(topic), detail(topic, state));
}
