// The opening view, for someone who has never met a topic model.
import { bars } from "bars";
import { widthFor } from "charts";
import {
  byId,
  count,
  data,
  during,
  languageName,
  largest,
  OF_THE_WORDS,
  percent,
  plural,
  topWords,
  WHY_SHARES_DIFFER,
} from "data";
import { bullets, card, caution, el, folded, heading, joined, note, pair, text } from "dom";
import { isHidden, nameOf } from "edits";
import { absence, sentence } from "findings";
import { languages, library } from "library";
import { badges, flagName, isWeak, link } from "list";
import { map } from "map";
import { address } from "route";
import { table } from "tables";
import { familyLink, isFamily, LOOSE, topFamilies } from "tree";

const { manifest, subject } = data;

// The most important finding of each of a few topics that can be trusted.
function standingOut() {
  if (!data.findings.length) return absence();
  const sound = data.findings.filter((each) => !isWeak(byId.get(each.topic)));
  const firsts = [...Map.groupBy(sound, (each) => each.topic).values()].map(([first]) => first);
  return [
    note("Shares of the average document. Each is more than chance would explain."),
    bullets(firsts.slice(0, 6).map(sentence)),
    el("a", { href: address({ view: "findings" }) }, `All ${plural(data.nFindings, "finding")}`),
  ];
}

function changes() {
  const named = (change) =>
    byId.has(change.topic)
      ? link(byId.get(change.topic))
      : el("a", { href: address({ view: "topics", topic: change.topic }) }, text(change.name));
  const kinds = Object.entries(Object.groupBy(data.changes, (change) => change.status));
  const meanings = { drifted: "Their words have shifted", new: "New", retired: "Gone" };
  return card(
    "Since the last model",
    el("p", {}, `${plural(manifest.changes.continued ?? 0, "topic")} went on as before.`),
    bullets(
      kinds.map(([status, own]) => [
        `${meanings[status] ?? `By an edit, ${status}`}: `,
        joined(own.slice(0, 12).map(named)),
        own.length > 12 && ", and more",
        ".",
      ]),
    ),
  );
}

function distrust() {
  const unread = subject.rows - data.documents.total;
  const items = Object.entries(data.flags).flatMap(([flag, [meaning, cure]]) => {
    const own = largest.filter((topic) => topic.flags.includes(flag) && !isHidden(topic));
    const item = [
      el(
        "a",
        { href: address({ view: "topics", flag }) },
        `${plural(own.length, "topic")} flagged ${flagName(flag)}`,
      ),
      [" (", joined(own.slice(0, 5).map(link)), own.length > 5 && ", and more", `): ${meaning}. `],
      el("span", { class: "note" }, `What to do: ${cure}.`),
    ];
    return own.length ? [item] : [];
  });
  for (const family of topFamilies().filter((node) => node.isLoose && isFamily(node)))
    items.push(["The family ", familyLink(family), ` is loose: ${LOOSE}.`]);
  if (!subject.isScores && manifest.corpus.duplicate_share > 0.1)
    items.push(`${percent(manifest.corpus.duplicate_share)} of the documents are copies of others.`);
  if (unread)
    items.push(el("a", { href: address({ view: "about" }) }, `${plural(unread, "row")} got no topics.`));
  return card(
    "What to distrust",
    items.length ? bullets(items) : el("p", {}, "No topic is flagged."),
    note(
      "Topics come from counting words, not from understanding them. Read a few of a topic's documents before you quote it.",
    ),
  );
}

function lead() {
  const { labels } = data.periods;
  const documents = plural(data.documents.total, "document");
  const when = labels.length > 0 && !data.periods.leftOut ? `, ${during(labels[0], labels.at(-1))}` : "";
  const topics = count(data.nTopics);
  const share = ([code, own]) => `${languageName(code)} ${percent(own.length / library.length)}`;
  return [
    subject.isScores
      ? `${documents} were scored${when}, with ${topics} topics that were found in others on ${manifest.finished.slice(0, 10)}. The shares, findings and documents here are the scored ones.`
      : `${documents} were read${when}, and ${topics} topics were found in them.`,
    data.emerging &&
      !subject.isScores &&
      " These are the training documents. Only Emerging is about the scored ones, which another model or release scored.",
    " A topic is a group of words that tend to appear together, and each document is a mixture of a few topics.",
    data.topics.length < data.nTopics && ` This page has the ${count(data.topics.length)} largest.`,
    languages.length > 1 &&
      ` The documents on this page are in ${languages.slice(0, 8).map(share).join(", ")}.`,
  ];
}

export function overview() {
  const themes = largest.filter((topic) => !isHidden(topic)).slice(0, 10);
  const neighbours = () =>
    table(
      "Nearest topics",
      ["Topic", "Share", "Nearest"],
      largest.map((topic) => [
        link(topic),
        percent(topic.share),
        joined(topic.nearest.map((id) => link(byId.get(id)))),
      ]),
    );
  return [
    heading(subject.isScores ? ["What was scored in ", text(subject.name)] : "What this collection is about"),
    manifest.refused?.length > 0 &&
      el("p", { class: "caution" }, `The quality gate refused this model: ${manifest.refused.join("; ")}.`),
    subject.isPoorFit &&
      caution("The model fits these documents far worse than its own, so do not trust their topics."),
    el("p", { class: "lead" }, lead()),
    pair(
      card(
        "The main themes",
        note(OF_THE_WORDS),
        bars(
          { title: "The main themes", meaning: `${OF_THE_WORDS} ${WHY_SHARES_DIFFER}` },
          themes.map((topic) => ({
            name: nameOf(topic),
            label: [link(topic), badges(topic), note(text(topWords(topic, 5).join(" ")))],
            value: topic.share,
          })),
        ),
        el("a", { href: address({ view: "topics" }) }, "All topics"),
      ),
      el("div", {}, card("What stands out", standingOut()), manifest.changes && changes(), distrust()),
    ),
    card(
      "A map of the topics",
      note("Neighbours share words, and a larger circle is more of the text."),
      map(widthFor(1)),
      folded("The numbers", neighbours),
    ),
  ];
}
