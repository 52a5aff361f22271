// The opening view, for someone who has never met a topic model.
import { bars, widthFor } from "charts";
import { byId, count, data, largest, percent, periodName, plural, topWords } from "data";
import { bullets, card, el, folded, heading, joined, note, pair, table, text } from "dom";
import { isHidden } from "edits";
import { groupLink } from "groups";
import { badges, flagName, link } from "list";
import { map } from "map";
import { address } from "route";

const { manifest } = data;

function sentence({ kind, topic, period, group, document_share: share, baseline }) {
  const [name, more] = [link(byId.get(topic)), share > baseline];
  if (kind === "trend") return [name, ` ${more ? "rose" : "fell"} from ${percent(baseline)} in the first third of the time to ${percent(share)} in the last.`];
  const where = kind === "group" ? groupLink(group) : periodName(period);
  return [name, ` is ${more ? "more" : "less"} common in `, where, `: ${percent(share)}, against ${percent(baseline)} elsewhere.`];
}

// One finding a topic, and the kinds in turn, so that a run of peaks does not crowd out the trends.
function standingOut() {
  if (!manifest.tables.includes("findings")) return note("Train with --date-column or --group-column to see trends and differences here.");
  if (!data.findings.length) return note("No trend or difference is larger than chance could explain.");
  const chosen = new Map();
  for (let round = 0; round < 6; round++) {
    for (const kind of ["trend", "group", "period"]) {
      const next = data.findings.find((each) => each.kind === kind && !chosen.has(each.topic));
      if (next && chosen.size < 6) chosen.set(next.topic, next);
    }
  }
  return [note("Shares of the average document. Each is more than chance would explain."), bullets([...chosen.values()].map(sentence)),
    data.findings.length > chosen.size && folded(`The ${data.findings.length} largest`, () => bullets(data.findings.map(sentence)))];
}

function changes() {
  const named = (change) => (byId.has(change.topic) ? link(byId.get(change.topic)) : text(change.name));
  const kinds = Object.entries(Object.groupBy(data.changes, (change) => change.status));
  const meanings = { drifted: "Their words have shifted", new: "New", retired: "Gone" };
  return card("Since the last model", el("p", {}, `${plural(manifest.changes.continued ?? 0, "topic")} went on as before.`),
    bullets(kinds.map(([status, own]) => [`${meanings[status] ?? `By an edit, ${status}`}: `, joined(own.slice(0, 12).map(named)), own.length > 12 && ", and more", "."])));
}

function distrust() {
  const unread = manifest.input.rows - manifest.statuses.ok;
  const items = Object.entries(data.flags).flatMap(([flag, [meaning, cure]]) => {
    const n = data.topics.filter((topic) => topic.flags.includes(flag) && !isHidden(topic)).length;
    const href = address({ view: "topics", flag });
    return n ? [[el("a", { href }, `${plural(n, "topic")} flagged ${flagName(flag)}`), `: ${meaning}. `, el("span", { class: "note" }, `Cure: ${cure}.`)]] : [];
  });
  if (manifest.corpus.duplicate_share > 0.1) items.push(`${percent(manifest.corpus.duplicate_share)} of the documents are copies of others.`);
  if (unread) items.push(el("a", { href: address({ view: "about" }) }, `${plural(unread, "row")} got no topics.`));
  return card("What to distrust", items.length ? bullets(items) : el("p", {}, "No topic is flagged."),
    note("Topics come from counting words, not from understanding them. Read a few of a topic's documents before you quote it."));
}

export function overview() {
  const { labels } = data.periods;
  const themes = largest.filter((topic) => !isHidden(topic)).slice(0, 10);
  const neighbours = () => table(["Topic", "Share", "Nearest"], largest.map((topic) => [link(topic), percent(topic.share), joined(topic.nearest.map((id) => link(byId.get(id))))]));
  return [
    heading("What this collection is about"),
    manifest.refused?.length > 0 && el("p", { class: "caution" }, `The quality gate refused this model: ${manifest.refused.join("; ")}.`),
    el("p", { class: "lead" }, `${plural(manifest.statuses.ok, "document")} were read`,
      labels.length > 1 && `, from ${periodName(labels[0])} to ${periodName(labels.at(-1))}`,
      `, and ${count(data.nTopics)} topics were found in them. A topic is a group of words that tend to appear together, and each document is a mixture of a few topics.`,
      data.topics.length < data.nTopics && ` This page has the ${count(data.topics.length)} largest.`),
    pair(
      card("The main themes", note("By their share of all the text."),
        bars(themes.map((topic) => ({ label: [link(topic), badges(topic), note(text(topWords(topic, 5).join(" ")))], value: topic.share }))),
        el("a", { href: address({ view: "topics" }) }, "All topics")),
      el("div", {}, card("What stands out", standingOut()), manifest.changes && changes(), distrust())),
    card("A map of the topics", note("Neighbours share words, and a larger circle is more of the text."), map(widthFor(1)), folded("The numbers", neighbours)),
  ];
}
