// The documents that the page holds, and those of them that a topic, a period or a group has.
import { byId, count, data, groupValue, plural } from "data";
import { documentsAddress } from "route";
import { fold, learnForms } from "search";

const GOOD_PART = 0.2; // of a document, from which it counts for a topic that does not lead it

async function unpacked() {
  const binary = atob(document.getElementById("documents").textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function documentOf([id, text, date, period, groups, topics, weights, language, passages], number) {
  const mixture = topics
    .map((topic, at) => ({ topic: byId.get(topic), weight: weights[at] / 100 }))
    .filter(({ topic }) => topic);
  return { number, id, text, date, period, groups, mixture, language, passages };
}

const [rows, forms] = await unpacked();
learnForms(forms);

export const library = rows.map(documentOf);

const having = new Map(data.topics.map((topic) => [topic, []]));
for (const each of library) for (const { topic } of each.mixture) having.get(topic).push(each);

export function foldedText(document) {
  document.folded ??= fold(document.text);
  return document.folded;
}

export const weightOf = (document, topic) =>
  document.mixture.find((each) => each.topic === topic)?.weight ?? 0;

export function groupOf(document, column) {
  const group = document.groups[data.groups.findIndex((each) => each.column === column)];
  return group == null ? "(none)" : groupValue(group);
}

// A topic's documents are those that are mostly about it, or if there are none, those that touch on it.
export function select({ topic: id, period, until, column, group, language, theme }) {
  const topic = byId.get(Number(id ?? Number.NaN));
  const tests = [
    topic && ((each) => weightOf(each, topic) > 0),
    period && ((each) => each.period !== null && period <= each.period && each.period <= (until ?? period)),
    group && ((each) => groupOf(each, column ?? data.groups[0]?.column) === group),
    language && ((each) => each.language === language),
  ].filter(Boolean);
  const ofTheme = data.emerging?.[theme]?.held.map((number) => library[number]);
  const found = (ofTheme ?? having.get(topic) ?? library).filter((each) => tests.every((test) => test(each)));
  const main = found.filter(
    (each) => !topic || each.mixture[0].topic === topic || weightOf(each, topic) >= GOOD_PART,
  );
  return main.length ? { documents: main } : { documents: found, isInPassing: found.length > 0 };
}

// The address of some documents, or null if the page has none of them.
export const linkTo = (filters) => (select(filters).documents.length ? documentsAddress(filters) : null);

// Each language with its documents, the commonest first. A stray few are more likely misjudged than foreign.
export const languages = [...Map.groupBy(library, (each) => each.language)]
  .filter(([code, own]) => code && own.length >= library.length / 200)
  .sort((a, b) => b[1].length - a[1].length);

export function coverage() {
  const { held, total } = data.documents;
  const which = data.subject.isScores ? "scored document" : data.emerging ? "training document" : "document";
  if (!held)
    return data.subject.isScores
      ? "This page holds no documents. To read them here, score with the text column in --keep-columns."
      : "This page holds no documents. To read them here, train with --report, or with the text column in --keep-columns.";
  if (held >= total) return `This page holds all ${plural(total, which)}.`;
  return `This page holds a sample of ${count(held)} of the ${plural(total, which)}, with some of every topic if there is room.`;
}
