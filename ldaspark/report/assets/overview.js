// The opening view, for someone who has never met a topic model.
import { bars } from "bars";
import { widthFor } from "charts";
import { byId, count, data, largest, percent, periodName, plural, topWords } from "data";
import { bullets, card, el, folded, heading, joined, note, pair, text } from "dom";
import { isHidden, nameOf } from "edits";
import { absence, sentence } from "findings";
import { badges, flagName, link } from "list";
import { map } from "map";
import { address } from "route";
import { table } from "tables";

const { manifest } = data;

// The most important finding of each of a few topics.
function standingOut() {
  if (!data.findings.length) return absence();
  const firsts = [...Map.groupBy(data.findings, (each) => each.topic).values()].map(([first]) => first);
  return [
    note("Shares of the average document. Each is more than chance would explain."),
    bullets(firsts.slice(0, 6).map(sentence)),
    el("a", { href: address({ view: "findings" }) }, `All ${plural(data.nFindings, "finding")}`),
  ];
}

function changes() {
  const named = (change) => (byId.has(change.topic) ? link(byId.get(change.topic)) : text(change.name));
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
  const unread = manifest.input.rows - data.documents.total;
  const items = Object.entries(data.flags).flatMap(([flag, [meaning, cure]]) => {
    const n = data.topics.filter((topic) => topic.flags.includes(flag) && !isHidden(topic)).length;
    const href = address({ view: "topics", flag });
    return n
      ? [
          [
            el("a", { href }, `${plural(n, "topic")} flagged ${flagName(flag)}`),
            `: ${meaning}. `,
            el("span", { class: "note" }, `Cure: ${cure}.`),
          ],
        ]
      : [];
  });
  if (manifest.corpus.duplicate_share > 0.1)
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

export function overview() {
  const { labels } = data.periods;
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
    heading("What this collection is about"),
    manifest.refused?.length > 0 &&
      el("p", { class: "caution" }, `The quality gate refused this model: ${manifest.refused.join("; ")}.`),
    el(
      "p",
      { class: "lead" },
      `${plural(data.documents.total, "document")} were read`,
      labels.length > 1 && `, from ${periodName(labels[0])} to ${periodName(labels.at(-1))}`,
      `, and ${count(data.nTopics)} topics were found in them. A topic is a group of words that tend to appear together, and each document is a mixture of a few topics.`,
      data.topics.length < data.nTopics && ` This page has the ${count(data.topics.length)} largest.`,
    ),
    pair(
      card(
        "The main themes",
        note("By their share of all the words, in which a long document counts for more than a short one."),
        bars(
          "The main themes",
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
