// The controls that edit a topic, and the view that saves the edits.
import { byId, data, largest } from "data";
import { bullets, button, card, caution, choice, el, heading, joined, note, text } from "dom";
import {
  areStored,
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

const unstored = () =>
  !areStored() &&
  caution("This browser does not let the page keep your edits. Save them under Edits before you close it.");

const mayHide = (topic) =>
  confirm(`“${nameOf(topic)}” would be hidden too, as part of a hidden topic. Go on?`);

function mergeAsked(id, into) {
  const topic = byId.get(id);
  const hides = isHidden(byId.get(pathOf(into).at(-1))) && !isHidden(topic);
  if (!hides || mayHide(topic)) merge(id, into);
  else set("into", id, edits.into[id]);
}

function hideAsked(topic, on) {
  const parts = largest.filter((other) => other !== topic && pathOf(other.id).at(-1) === topic.id);
  const hidden = on && parts.filter((part) => !isHidden(part)).every(mayHide);
  set("hidden", topic.id, hidden === topic.hidden ? undefined : hidden);
}

// `onRename` is called at each letter, while the field stays as it is.
export function editor(topic, onRename) {
  const { id } = topic;
  const isLeaving = id in edits.into;
  const renameBy = (setter) => (event) => {
    const name = event.target.value
      .toWellFormed()
      .replace(/\p{Cc}/gu, " ")
      .trim();
    setter("names", id, name === topic.name ? undefined : name);
    if (setter === setQuietly) onRename();
  };
  const field = { id: "rename", type: "text", value: nameOf(topic), disabled: isLeaving };
  const nearest = topic.nearest.map((other) => byId.get(other));
  const others = [...new Set([...nearest, ...largest])].filter((other) => !pathOf(other.id).includes(id));
  const mergeInto = (into) => (into ? mergeAsked(id, Number(into)) : set("into", id));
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
    checkbox("hide", "Hide", isHidden(topic), isLeaving, (on) => hideAsked(topic, on)),
    unstored(),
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

function earlierDrafts() {
  function use(id, name) {
    setQuietly("earlierNames", id);
    set("names", id, name);
  }
  return Object.entries(edits.earlierNames)
    .filter(([id, name]) => name && name !== nameOf(byId.get(Number(id))))
    .map(([id, name]) => [
      button("Use", () => use(id, name), { class: "use" }),
      " ",
      button("Drop", () => set("earlierNames", id)),
      " ",
      text(name),
      " for ",
      link(byId.get(Number(id))),
    ]);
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
      button("Accept", () => mergeAsked(other, kept)),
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
  const drafts = earlierDrafts();
  const saver = (id, file, make, disabled) =>
    button(`Save ${file}`, () => save(file, make()), { id, disabled });
  const undoAll = button("Undo all", () => confirm("Undo all edits?") && clear(), { id: "clear" });
  return [
    heading("Your edits"),
    el(
      "p",
      { class: "lead" },
      "Rename, merge, split or hide a topic on its own page. The model changes only when you run a command below.",
    ),
    unstored() || note("This browser remembers the edits."),
    card("So far", editCount() ? [bullets(made()), undoAll] : note("None.")),
    drafts.length > 0 &&
      card(
        "Earlier drafts",
        note("The model's names have changed since you typed these, so they are not in use."),
        bullets(drafts),
      ),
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
