// The controls that edit a topic, and the view that saves the edits.
import { byId, data, largest } from "data";
import { bullets, button, card, choice, el, heading, joined, note } from "dom";
import {
  asToml,
  clear,
  editCount,
  edits,
  isHidden,
  isMerging,
  isOnHold,
  merge,
  nameOf,
  namesAsCsv,
  pathOf,
  set,
  setQuietly,
} from "edits";
import { link, options } from "list";
import { save } from "saving";

function checkbox(id, label, checked, disabled, change) {
  const onchange = ({ target }) => change(target.checked);
  return el("label", {}, el("input", { id, type: "checkbox", checked, disabled, onchange }), ` ${label}`);
}

export function editor(topic) {
  const { id } = topic;
  const isLeaving = id in edits.into;
  const renameBy = (setter) => (event) => {
    const name = event.target.value
      .toWellFormed()
      .replace(/\p{Cc}/gu, " ")
      .trim();
    setter("names", id, name === topic.name ? undefined : name);
  };
  const field = { id: "rename", type: "text", value: nameOf(topic), disabled: isLeaving };
  const nearest = topic.nearest.map((other) => byId.get(other));
  const others = [...new Set([...nearest, ...largest])].filter((other) => !pathOf(other.id).includes(id));
  const mergeInto = (into) => (into ? merge(id, Number(into)) : set("into", id));
  return el(
    "div",
    { class: "controls editor", role: "group", "aria-label": "Edit this topic" },
    el(
      "label",
      {},
      "Name ",
      el("input", { ...field, oninput: renameBy(setQuietly), onchange: renameBy(set) }),
    ),
    choice("merge", "Merge into", [["", "nothing"], ...options(others)], edits.into[id], mergeInto),
    checkbox("split", "Split in two", Boolean(edits.split[id]), isMerging(id), (on) =>
      set("split", id, on || undefined),
    ),
    checkbox("hide", "Hide", isHidden(topic), isLeaving, (on) =>
      set("hidden", id, on === topic.hidden ? undefined : on),
    ),
  );
}

const SENTENCES = {
  into: (topic, into) => ["Merge ", link(topic), " into ", link(byId.get(into))],
  split: (topic) => ["Split ", link(topic)],
  hidden: (topic, on) => [on ? "Hide " : "Show ", link(topic)],
  names: (topic, name) => [name ? `Name topic ${topic.id} ` : "Name automatically: ", link(topic)],
};

function made() {
  return Object.entries(SENTENCES).flatMap(([kind, sentence]) =>
    Object.entries(edits[kind]).map(([id, value]) => [
      button("Undo", () => set(kind, id), { class: "undo" }),
      " ",
      sentence(byId.get(Number(id)), value),
      isOnHold(kind, id) && el("span", { class: "badge" }, "on hold while it is merged"),
    ]),
  );
}

function suggested() {
  const { merge: pairs = [], split = [] } = data.manifest.suggestions ?? {};
  const areOpen = (ids) => ids.every((id) => byId.has(id) && !isMerging(id) && !edits.split[id]);
  const named = (ids) =>
    joined(
      ids.map((id) => link(byId.get(id))),
      " and ",
    );
  const merges = pairs
    .filter(areOpen)
    .map(([kept, other]) => [
      button("Accept", () => merge(other, kept)),
      " Merge ",
      named([kept, other]),
      ", which share many words",
    ]);
  const splits = split
    .filter((id) => areOpen([id]))
    .map((id) => [
      button("Accept", () => set("split", id, true)),
      " Split ",
      named([id]),
      ", whose words fall into two groups",
    ]);
  return [...merges, ...splits];
}

export function editsView() {
  const ideas = suggested();
  const saver = (id, file, make, disabled) =>
    button(`Save ${file}`, () => save(file, make()), { id, disabled });
  const undoAll = button("Undo all", () => confirm("Undo all edits?") && clear(), { id: "clear" });
  return [
    heading("Your edits"),
    el(
      "p",
      { class: "lead" },
      "Rename, merge, split or hide a topic on its own page. This browser remembers the edits; the model changes only when you run a command below.",
    ),
    card("So far", editCount() ? [bullets(made()), undoAll] : note("None.")),
    ideas.length > 0 && card("Suggested", bullets(ideas)),
    card(
      "Make a new model with them",
      editCount() > 0 && el("pre", {}, asToml()),
      saver("save-edits", "edits.toml", asToml, !editCount()),
      el("pre", {}, "ldaspark refine --model MODEL --input CORPUS --edits edits.toml --output NEW"),
    ),
    card(
      "Or only rename this model's topics",
      saver("save-names", "names.csv", namesAsCsv, !Object.keys(edits.names).length),
      el("pre", {}, "ldaspark name --model MODEL --names names.csv"),
    ),
  ];
}
