// What stands out: trends, events, and differences between groups.
import { byId, count, data, percent, periodName } from "data";
import { groupValue } from "documents";
import { bullets, card, el, heading, note } from "dom";
import { nameOf } from "edits";
import { groupLink } from "groups";
import { link } from "list";
import { documentsAddress } from "route";
import { csvButton, saveBar } from "saving";

const trends = new Map(
  data.findings.filter(({ kind }) => kind === "trend").map((each) => [each.topic, each]),
);
const isRise = (finding) => finding.document_share > finding.baseline;

export function trendOf(topic) {
  if (data.periods.labels.length < 2 || topic.hidden || !data.manifest.tables.includes("findings")) return "";
  if (!trends.has(topic.id)) return "no clear trend";
  return isRise(trends.get(topic.id)) ? "rising" : "falling";
}

function course(trend) {
  const verb = isRise(trend) ? "rose" : "fell";
  return `${verb} from ${percent(trend.baseline)} in the first third of the time to ${percent(trend.document_share)} in the last`;
}

export function verdict(topic) {
  if (trends.has(topic.id)) return `It ${course(trends.get(topic.id))}, which is more than chance explains.`;
  return trendOf(topic) && "It shows no steady rise or fall beyond what chance explains.";
}

export function sentence(finding) {
  const { kind, topic, period, period_end: until, group, group_column: column } = finding;
  const href = documentsAddress({
    topic,
    period,
    until,
    column,
    group: group === null ? null : groupValue(group),
  });
  const read = el("a", { class: "read", href }, "Read the documents");
  if (kind === "trend") return [link(byId.get(topic)), ` ${course(finding)}. `, read];
  const when =
    period &&
    (until && until !== period
      ? ` from ${periodName(period)} to ${periodName(until)}`
      : ` in ${periodName(period)}`);
  return [
    link(byId.get(topic)),
    ` is ${isRise(finding) ? "more" : "less"} common`,
    group !== null && [" in ", groupLink(column, group)],
    when,
    `: ${percent(finding.document_share)}, against ${percent(finding.baseline)} ${period ? "at other times" : "elsewhere"}. `,
    read,
  ];
}

export function absence() {
  if (!data.manifest.tables.includes("findings"))
    return note("Train with --date-column or --group-column to see trends and differences here.");
  return note("No trend or difference is larger than chance could explain.");
}

function asRows() {
  const keys = [
    "kind",
    "group_column",
    "group",
    "period",
    "period_end",
    "documents",
    "document_share",
    "baseline",
  ];
  return [
    ["topic", ...keys],
    ...data.findings.map((each) => [nameOf(byId.get(each.topic)), ...keys.map((key) => each[key])]),
  ];
}

export function findingsView() {
  const { findings, nFindings } = data;
  const extent =
    findings.length < nFindings
      ? `These are ${count(findings.length)} of ${count(nFindings)}; the model's table has them all.`
      : `These are all ${count(nFindings)}.`;
  return [
    heading("What stands out"),
    findings.length
      ? card(
          "The most important first",
          note(`Shares of the average document. Each is more than chance would explain. ${extent}`),
          saveBar(csvButton("Findings", asRows)),
          bullets(findings.map(sentence)),
        )
      : absence(),
  ];
}
