// The controls that edit a topic, and the view that saves the edits.
import { byId, data, largest } from "data";
import { bullets, card, choice, el, heading, joined, note } from "dom";
import { asCsv, asToml, clear, editCount, edits, isHidden, isMerging, merge, nameOf, set } from "edits";
import { link, options } from "list";

export function editor(topic) {
  const { id } = topic;
  const leaving = id in edits.into;
  const box = (name, label, checked, disabled, change) =>
    el("label", {}, el("input", { id: name, type: "checkbox", checked, disabled, onchange: ({ target }) => change(target.checked) }), ` ${label}`);
  const rename = ({ target }) => {
    const name = target.value.toWellFormed().replace(/\p{Cc}/gu, " ").trim();
    set("names", id, name === topic.name ? undefined : name);
  };
  const nearest = topic.nearest.map((other) => byId.get(other));
  const others = [...new Set([...nearest, ...largest])].filter((other) => other !== topic && edits.into[other.id] !== id);
  return el("div", { class: "controls editor", role: "group", "aria-label": "Edit this topic" },
    el("label", {}, "Name ", el("input", { id: "rename", type: "text", value: nameOf(topic), disabled: leaving, onchange: rename })),
    choice("merge", "Merge into", [["", "nothing"], ...options(others)], edits.into[id], (into) => (into ? merge(id, Number(into)) : set("into", id))),
    box("split", "Split in two", Boolean(edits.split[id]), isMerging(topic), (on) => set("split", id, on || undefined)),
    box("hide", "Hide", isHidden(topic), leaving, (on) => set("hidden", id, on === topic.hidden ? undefined : on)));
}

function saver(id, file, make, disabled) {
  const onclick = () => el("a", { href: URL.createObjectURL(new Blob([make()])), download: file }).click();
  return el("button", { id, onclick, disabled }, `Save ${file}`);
}

function made() {
  const sentences = {
    into: (topic, into) => ["Merge ", link(topic), " into ", link(byId.get(into))],
    split: (topic) => ["Split ", link(topic)],
    hidden: (topic, on) => [on ? "Hide " : "Show ", link(topic)],
    names: (topic, name) => [name ? `Name topic ${topic.id} ` : "Name automatically: ", link(topic)],
  };
  return Object.entries(sentences).flatMap(([kind, sentence]) =>
    Object.entries(edits[kind]).map(([id, value]) => [sentence(byId.get(Number(id)), value), " ", el("button", { onclick: () => set(kind, id) }, "Undo")]));
}

function suggested() {
  const { merge: pairs = [], split = [] } = data.manifest.suggestions ?? {};
  const open = (ids) => ids.every((id) => byId.has(id) && !isMerging(byId.get(id)) && !edits.split[id]);
  const offer = (words, onclick) => [words, " ", el("button", { onclick }, "Accept")];
  return [
    ...pairs.filter(open).map(([a, b]) => offer(["Merge ", joined([link(byId.get(a)), link(byId.get(b))], " and "), ", which share many words"], () => merge(b, a))),
    ...split.filter((id) => open([id])).map((id) => offer(["Split ", link(byId.get(id)), ", whose words fall into two groups"], () => set("split", id, true))),
  ];
}

export function editsView() {
  const ideas = suggested();
  return [
    heading("Your edits"),
    el("p", { class: "lead" }, "Rename, merge, split or hide a topic on its own page. This browser remembers the edits; the model changes only when you run a command below."),
    card("So far", editCount() ? [bullets(made()), el("button", { id: "clear", onclick: () => confirm("Undo all edits?") && clear() }, "Undo all")] : note("None.")),
    ideas.length > 0 && card("Suggested", bullets(ideas)),
    card("Make a new model with them", editCount() > 0 && el("pre", {}, asToml()), saver("save-edits", "edits.toml", asToml, !editCount()),
      el("pre", {}, "ldaspark refine --model MODEL --input CORPUS --edits edits.toml --output NEW")),
    card("Or only rename this model's topics", saver("save-names", "names.csv", asCsv, !Object.keys(edits.names).length),
      el("pre", {}, "ldaspark name --model MODEL --names names.csv")),
  ];
}
