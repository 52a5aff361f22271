// Draws the view that the address names, afresh, so that no control can disagree with it.
import { about } from "about";
import { compareView } from "compare";
import { data } from "data";
import { el, refill } from "dom";
import { editsView } from "editing";
import { editCount } from "edits";
import { groupsView } from "groups";
import { overview } from "overview";
import { address, current } from "route";
import { topicsView } from "topic";

const views = new Map([
  ["overview", ["Overview", overview]],
  ["topics", ["Topics", topicsView]],
  ["compare", ["Compare", compareView]],
  ...(data.groups.labels.length ? [["groups", ["Groups", groupsView]]] : []),
  ["edits", ["Edits", editsView]],
  ["about", ["About", about]],
]);
let drawn;

function draw() {
  const state = current();
  const view = views.has(state.view) ? state.view : "overview";
  const [focused, scrolled] = [document.activeElement.id, document.getElementById("list")?.scrollTop];
  const tab = ([name, [title]]) =>
    el("a", { href: address({ view: name }), "aria-current": name === view && "page" }, title, name === "edits" && editCount() > 0 && ` (${editCount()})`);
  refill(document.querySelector("nav"), [...views].map(tab));
  refill(document.querySelector("main"), views.get(view)[1](state));

  const list = document.getElementById("list");
  if (list) {
    list.scrollTop = scrolled ?? 0;
    list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }
  const place = `${view} ${state.topic}`;
  const kept = place === drawn && document.getElementById(focused);
  if (drawn) (kept || document.querySelector("h2")).focus({ preventScroll: true });
  if (place !== drawn) scrollTo(0, 0);
  drawn = place;
}

history.scrollRestoration = "manual";
addEventListener("hashchange", draw);
// A field reports its edit as the focus leaves it. Drawing waits for the click or Tab to land.
let pressed = false;
addEventListener("pointerdown", () => (pressed = true));
addEventListener("pointerup", () => (pressed = false));
addEventListener("edited", () => {
  const later = () => setTimeout(draw);
  if (pressed) addEventListener("pointerup", later, { once: true });
  else later();
});
draw();
