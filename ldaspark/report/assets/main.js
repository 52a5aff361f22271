// Draws the view that the address names, afresh, so that no control can disagree with it.
import { about } from "about";
import { compareView } from "compare";
import { data } from "data";
import { documentsView } from "documents";
import { caution, el, heading, refill, text } from "dom";
import { editsView } from "editing";
import { editCount } from "edits";
import { emergingView } from "emerging";
import { findingsView } from "findings";
import { groupsView } from "groups";
import { overview } from "overview";
import { address, current } from "route";
import { summaryView } from "summary";
import { topicsView } from "topic";
import { treeView } from "tree";

const VIEWS = [
  { name: "overview", title: "Overview", make: overview },
  { name: "topics", title: "Topics", make: topicsView },
  { name: "documents", title: "Documents", make: documentsView },
  { name: "table", title: "Table", make: summaryView },
  data.tree.length > 0 && { name: "tree", title: "Families", make: treeView },
  data.findings.length > 0 && { name: "findings", title: "Findings", make: findingsView },
  data.emerging && { name: "emerging", title: "Emerging", make: emergingView },
  { name: "compare", title: "Compare", make: compareView },
  data.groups.length > 0 && { name: "groups", title: "Groups", make: groupsView },
  { name: "edits", title: "Edits", make: editsView },
  { name: "about", title: "About", make: about },
].filter(Boolean);
const MISSING = {
  make: ({ view }) => [
    heading("No such view"),
    caution("This model has nothing to show under ", text(view), "."),
  ],
};
const PAGE_TITLE = document.title;

let drawn; // the state that is on the screen

function tab(view, chosen) {
  const edits = view.name === "edits" && editCount() > 0 && ` (${editCount()})`;
  return el(
    "a",
    { href: address({ view: view.name }), "aria-current": view === chosen && "page" },
    view.title,
    edits,
  );
}

const placeOf = ({ view = "overview", topic, document }) =>
  [view, view === "topics" && topic, document].join();

// A field that is drawn afresh gets its cursor back, and any spaces that were being typed at its ends.
function goOnTyping(before, field) {
  if (before.selectionStart == null || before.value.trim() !== (before.value.trim() && field.value)) return;
  field.value = before.value;
  field.setSelectionRange(before.selectionStart, before.selectionEnd, before.selectionDirection);
}

// Where the focus goes in another place: to the document that was left, or to the search for a topic.
function entrance(state) {
  if (drawn?.document && !state.document) return document.getElementById(`document-${drawn.document}`);
  return state.view === "topics" && !state.topic && document.getElementById("search");
}

function draw(event) {
  const state = current();
  const view = VIEWS.find(({ name }) => name === (state.view ?? "overview")) ?? MISSING;
  const remembered = event && history.state;
  const focused = document.activeElement;
  const listScroll = document.getElementById("list")?.scrollTop ?? 0;
  const pageScroll = scrollY;
  refill(
    document.querySelector("nav"),
    VIEWS.map((each) => tab(each, view)),
  );
  refill(document.querySelector("main"), view.make(state));
  const title = document.querySelector("h2");
  const words = [...title.childNodes]
    .filter((node) => !node.classList?.contains("badge"))
    .map((node) => node.textContent);
  document.title = `${words.join("")} · ${PAGE_TITLE}`;

  const list = document.getElementById("list");
  if (list) {
    list.scrollTop = remembered?.listScroll ?? listScroll;
    if (!remembered) list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }
  const isSamePlace = drawn && placeOf(state) === placeOf(drawn);
  const next = isSamePlace ? document.getElementById(focused.id) : entrance(state);
  (next || (drawn && title))?.focus({ preventScroll: true });
  if (isSamePlace && next && !event) goOnTyping(focused, next);
  scrollTo(0, remembered?.scrollY ?? (isSamePlace ? pageScroll : 0));
  if (!remembered && !isSamePlace && next?.matches?.(".open")) next.scrollIntoView({ block: "center" });
  drawn = state;
}

// Each entry of the history keeps how far it was scrolled, for Back to return there.
function rememberScroll() {
  history.replaceState({ scrollY, listScroll: document.getElementById("list")?.scrollTop }, "");
}
history.scrollRestoration = "manual";
for (const kind of ["click", "change"]) addEventListener(kind, rememberScroll, true);
addEventListener("hashchange", draw);

// A field reports its edit as the focus leaves it. Drawing waits for the click or Tab to land.
let isPressed = false;
addEventListener("pointerdown", () => {
  isPressed = true;
});
addEventListener("pointerup", () => {
  isPressed = false;
});
addEventListener("edited", () => {
  const later = () => setTimeout(draw);
  if (isPressed) addEventListener("pointerup", later, { once: true });
  else later();
});
draw();
