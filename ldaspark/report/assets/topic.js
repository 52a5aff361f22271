// The list, and beside it one topic.
import { bars, overTime, widthFor } from "charts";
import { byId, changeOf, data, largest, percent, valuesOf } from "data";
import { documents } from "documents";
import { card, el, heading, joined, note, pair, refill, text } from "dom";
import { editor } from "editing";
import { nameOf } from "edits";
import { groupLink } from "groups";
import { badges, flagName, link, picker } from "list";
import { address, adjust } from "route";

export function wordBars(topic, relevance = 1, shared = []) {
  const score = ([, phi, overall]) => Math.log(phi) - (1 - relevance) * Math.log(overall);
  const best = topic.words.toSorted((a, b) => score(b) - score(a)).slice(0, 15);
  const label = (word) => el(shared.includes(word) ? "mark" : "span", { class: "word" }, text(word));
  return bars(best.map(([word, value]) => ({ label: label(word), value })));
}

function words(topic, { relevance = 1 }) {
  const shown = el("div", {}, wordBars(topic, Number(relevance)));
  const oninput = ({ target }) => {
    adjust({ relevance: target.value });
    refill(shown, wordBars(topic, Number(target.value)));
  };
  const slider = el("input", { id: "relevance", type: "range", min: 0, max: 1, step: 0.2, value: relevance, "aria-label": "From distinctive to frequent words", oninput });
  return card("Words", note("Each word's share of the topic."), el("div", { class: "controls note" }, "distinctive", slider, "frequent"), shown);
}

function changed(topic) {
  const change = changeOf.get(topic.id);
  const listed = (verb, list) => list.length > 0 && [` It ${verb} `, joined(list.map(text)), "."];
  return change && note(`Since the last model: ${change.status}.`, change.status !== "new" && [listed("gained", change.words_added), listed("lost", change.words_removed)]);
}

function detail(topic, state) {
  const [periods, groups] = [valuesOf(data.periods, topic), valuesOf(data.groups, topic)];
  const nearest = topic.nearest.map((id) => byId.get(id));
  const compared = address({ view: "compare", topics: [topic, ...nearest.slice(0, 1)].map((each) => each.id) });
  const clarity = topic.npmi >= 0.2 ? "often" : topic.npmi >= 0 ? "sometimes" : "seldom";
  return el("div", { id: "detail" },
    el("a", { class: "back", href: address({ ...state, topic: null }) }, "← All topics"),
    el("section", { class: "card" }, heading(text(nameOf(topic)), badges(topic)),
      el("p", {}, `Topic ${topic.id} is ${percent(topic.share)} of the text. Its main words ${clarity} appear together (coherence ${topic.npmi.toFixed(2)}, where 0 is chance). `,
        nearest.length > 0 && ["It is nearest to ", joined(nearest.map(link)), ". "], el("a", { href: compared }, "Compare")),
      changed(topic),
      topic.flags.map((flag) => el("p", { class: "caution" }, `Flagged ${flagName(flag)}: ${data.flags[flag][0]}. Cure: ${data.flags[flag][1]}.`)),
      editor(topic)),
    periods.length > 0 && card("Over time", overTime([{ name: nameOf(topic), values: periods }], data.periods.leftOut, widthFor(0.74))),
    pair(
      el("div", {}, words(topic, state),
        groups.length > 0 && card("By group", bars(groups.map((group) => ({ ...group, label: groupLink(group.label) }))))),
      card("Typical documents", documents(topic))));
}

export function topicsView(state) {
  const chosen = byId.get(Number(state.topic ?? NaN));
  const topic = chosen ?? largest[0];
  return el("div", { class: chosen ? "browser chosen" : "browser" }, picker(topic), detail(topic, state));
}
