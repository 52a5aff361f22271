// The list of topics, with its search; and the link by which any view names a topic.
import { byId, changeOf, data, largest, percent, plural, topWords } from "data";
import { caution, choice, el, heading, joined, note, refill, text } from "dom";
import { edits, isHidden, nameOf } from "edits";
import { address, adjust, current, documentsAddress, go } from "route";
import { fold, formsOf, isUnspaced } from "search";

const ORDERS = { share: () => 0, npmi: (a, b) => b.npmi - a.npmi, id: (a, b) => a.id - b.id };

export const link = (topic) =>
  el("a", { href: address({ view: "topics", topic: topic.id }) }, text(nameOf(topic)));
export const options = (topics) => topics.map((topic) => [topic.id, `${nameOf(topic)} (${topic.id})`]);
export const flagName = (flag) => flag.replace("_", " ");
export const isWeak = (topic) => topic.flags.includes("weak");
export const weakBadge = (topic) => isWeak(topic) && el("span", { class: "badge" }, "weak");

function goneTopic({ name, status, words_removed: words, previous_share: share, became }) {
  const heirs = (became ?? []).filter((id) => byId.has(id)).map((id) => link(byId.get(id)));
  return [
    heading(text(name), el("span", { class: "badge change" }, status)),
    el(
      "p",
      {},
      `The last model had this topic, with ${percent(share)} of its words. `,
      heirs.length > 0 && ["It is now part of ", joined(heirs), "."],
    ),
    el("p", {}, "Its main words were ", joined(words.map(text)), "."),
  ];
}

export function missingTopic(id) {
  const change = changeOf.get(Number(id));
  if (change && !change.share) return goneTopic(change);
  const why =
    data.topics.length < data.nTopics
      ? "It may be one of the smallest, which are left out."
      : "It may have been merged or retired.";
  const others = el("a", { href: address({ view: "topics" }) }, "See the topics that it has.");
  return [heading("No such topic"), caution("This page has no topic ", text(id), `. ${why} `, others)];
}

export function badges(topic) {
  const changes = [
    changeOf.get(topic.id)?.status,
    topic.reviewName && "review its name",
    isHidden(topic) && "hidden",
    topic.id in edits.into && "to merge",
    edits.split[topic.id] && "to split",
  ];
  return [
    topic.flags.map((flag) => el("span", { class: "badge" }, flagName(flag))),
    [...new Set(changes.filter(Boolean))].map((change) => el("span", { class: "badge change" }, change)),
  ];
}

// Whole words rank first, and then words that start so, each by its place in the topic.
function match(topic, term) {
  if (term === String(topic.id)) return { rank: -1 };
  const words = [...nameOf(topic).split(" "), ...topic.words.map(([word]) => word)];
  const tests = [
    (part) => formsOf(term).includes(part),
    (part) => part.startsWith(term) || (isUnspaced(term) && part.includes(term)),
  ];
  for (const [kind, test] of tests.entries()) {
    const at = words.findIndex((word) => [word, ...word.split(/[_ ]/)].some((part) => test(fold(part))));
    if (at >= 0) return { rank: kind * 1000 + at, word: words[at] };
  }
  return null;
}

function found({ search = "", order = "share", flag }) {
  const terms = fold(search).split(/\s+/).filter(Boolean);
  const ranked = largest
    .filter((topic) => !flag || topic.flags.includes(flag))
    .map((topic) => ({ topic, matches: terms.map((term) => match(topic, term)) }))
    .filter(({ matches }) => matches.every(Boolean));
  const rank = ({ matches }) => matches.reduce((sum, each) => sum + each.rank, 0);
  return ranked.sort(
    (a, b) => rank(a) - rank(b) || (Object.hasOwn(ORDERS, order) ? ORDERS[order](a.topic, b.topic) : 0),
  );
}

function row({ topic, matches }, state, chosen) {
  const hits = matches.map((each) => each.word).filter(Boolean);
  const words = [...new Set([...topWords(topic, 7), ...hits])].map((word) =>
    hits.includes(word) ? el("mark", {}, text(word)) : text(word),
  );
  const isChosen = topic === chosen;
  return el(
    "a",
    {
      class: "topic",
      href: address({ ...state, topic: topic.id }),
      "aria-current": isChosen && "true",
      tabindex: isChosen ? 0 : -1,
    },
    el("span", { class: "size" }, percent(topic.share)),
    el("b", {}, text(nameOf(topic))),
    badges(topic),
    el("span", { class: "note" }, joined(words, " ")),
  );
}

// The list is one stop for Tab, and the arrows move within it.
function onkeydown(event) {
  const { target, currentTarget: list } = event;
  const next = {
    ArrowDown: target.nextSibling,
    ArrowUp: target.previousSibling,
    Home: list.firstChild,
    End: list.lastChild,
  }[event.key];
  if (next) {
    event.preventDefault();
    next.focus();
  }
}

export function picker(chosen) {
  const state = current();
  const list = el("div", { id: "list", onkeydown });
  const status = el("div", { role: "status" });
  function fill() {
    const now = current();
    const rows = found(now);
    refill(
      list,
      rows.map((each) => row(each, now, chosen)),
    );
    if (!list.querySelector("[aria-current]")) list.firstChild?.setAttribute("tabindex", 0);
    const outcome = rows.length
      ? `${plural(rows.length, "topic")}. The arrow keys move in the list. `
      : "No topic has that among its main words. ";
    const further =
      now.search && el("a", { href: documentsAddress({ search: now.search }) }, "Search the documents");
    refill(status, note(outcome, further));
  }
  fill();
  const flags = Object.keys(data.flags).filter((flag) =>
    data.topics.some((topic) => topic.flags.includes(flag)),
  );
  const oninput = ({ target }) => {
    adjust({ search: target.value });
    fill();
  };
  const openFirst = ({ key }) => key === "Enter" && (list.firstChild ?? status.querySelector("a"))?.click();
  return el(
    "section",
    { class: "card", id: "picker", "aria-label": "Topics" },
    el(
      "div",
      { class: "controls" },
      el("input", {
        id: "search",
        type: "search",
        value: state.search,
        placeholder: "Search words, names or ids",
        "aria-label": "Search topics",
        oninput,
        onkeydown: openFirst,
      }),
      choice(
        "order",
        "Order",
        [
          ["share", "largest"],
          ["npmi", "clearest"],
          ["id", "by id"],
        ],
        state.order,
        (order) => go({ order }),
      ),
      flags.length > 0 &&
        choice(
          "flag",
          "Show",
          [["", "all"], ...flags.map((flag) => [flag, flagName(flag)])],
          state.flag,
          (flag) => go({ flag }),
        ),
    ),
    status,
    list,
  );
}
