// The reader's edits: kept in the browser, and saved as the files that `name` and `refine` read.
import { data } from "data";

const key = `ldaspark ${data.manifest.finished}`;
const blank = () => ({ names: {}, into: {}, split: {}, hidden: {} });
export const edits = blank();
try {
  Object.assign(edits, JSON.parse(localStorage.getItem(key)));
} catch {
  // The browser allows this page no storage, so edits last until it is closed.
}

function changed() {
  try {
    localStorage.setItem(key, JSON.stringify(edits));
  } catch {
    // As above.
  }
  dispatchEvent(new Event("edited"));
}

export const nameOf = (topic) => edits.names[topic.id] || topic.name;
export const isHidden = (topic) => edits.hidden[topic.id] ?? topic.hidden;
export const isMerging = (topic) => topic.id in edits.into || Object.values(edits.into).includes(topic.id);
export const editCount = () => Object.values(edits).reduce((sum, kind) => sum + Object.keys(kind).length, 0);

// A value of undefined takes the edit back.
export function set(kind, id, value) {
  if (value === undefined) delete edits[kind][id];
  else edits[kind][id] = value;
  changed();
}

// What was going into the topic follows it, and neither can still be split.
export function merge(id, survivor) {
  const target = edits.into[survivor] ?? survivor;
  if (target === id) return;
  for (const from of Object.keys(edits.into)) if (edits.into[from] === id) edits.into[from] = target;
  for (const kind of ["names", "hidden", "split"]) delete edits[kind][id];
  delete edits.split[target];
  set("into", id, target);
}

export function clear() {
  Object.assign(edits, blank());
  changed();
}

export function asToml() {
  const groups = {};
  for (const [from, into] of Object.entries(edits.into)) (groups[into] ??= [into]).push(from);
  const ids = (kind, value) => Object.keys(edits[kind]).filter((id) => edits[kind][id] === value);
  const lists = {
    merge: Object.values(groups).map((group) => `[${group.join(", ")}]`),
    split: ids("split", true),
    hide: ids("hidden", true),
    show: ids("hidden", false),
  };
  const lines = Object.entries(lists).flatMap(([name, list]) => (list.length ? `${name} = [${list.join(", ")}]` : []));
  const names = Object.entries(edits.names).map(([id, name]) => `${id} = ${JSON.stringify(name)}`);
  return [...lines, ...(names.length ? ["[names]", ...names] : []), ""].join("\n");
}

// A spreadsheet would run a cell that starts like a formula. `ldaspark name` drops the apostrophe.
export function asCsv() {
  const cell = (name) => `"${name.replace(/^(?='*[=+\-@])/, "'").replaceAll('"', '""')}"`;
  const lines = Object.entries(edits.names).map(([id, name]) => `${id},${cell(name)}`);
  return ["\ufefftopic,name", ...lines, ""].join("\r\n");
}
