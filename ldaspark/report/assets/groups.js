// One group, and the topics that mark it off from the others.
import { bars } from "charts";
import { count, data, percent, plural, valuesOf, withInterval } from "data";
import { card, choice, el, heading, note, text } from "dom";
import { link } from "list";
import { address, go } from "route";

export const groupLink = (group) =>
  data.groups.labels.includes(group) ? el("a", { href: address({ view: "groups", group }) }, text(group || "(blank)")) : text(group);

export function groupsView({ group }) {
  const { labels, documents, overall, total, leftOut } = data.groups;
  const at = Math.max(labels.indexOf(group), 0);
  const rows = data.topics.flatMap((topic) => {
    const own = valuesOf(data.groups, topic)[at];
    if (!own) return [];
    const baseline = Math.max((overall[topic.id] * total - own.value * own.documents) / (total - own.documents), 0);
    const clear = data.findings.some((each) => each.topic === topic.id && each.group === labels[at]);
    return { ...own, baseline, gap: own.value - baseline, label: [link(topic), clear && el("span", { class: "badge change" }, "beyond chance")] };
  });
  const side = (title, sign) => {
    const some = rows.filter((row) => row.gap * sign > 0).sort((a, b) => (b.gap - a.gap) * sign).slice(0, 10);
    return card(title, some.length ? bars(some, (row) => [withInterval(row), note(`others ${percent(row.baseline)}`)]) : note("Nothing."));
  };
  return [
    heading("What marks off ", text(labels[at])),
    el("div", { class: "controls" }, choice("group", "Group", labels.map((label, n) => [n, label]), at, (n) => go({ group: labels[n] }))),
    note(`It has ${plural(documents[at], "document")} of ${count(total)}. A bar is the topic's share in this group, the black line its 95% interval, and the orange mark its share in all the others.`,
      leftOut > 0 && ` ${plural(leftOut, "smaller group")} can be found only in the model's table.`),
    documents[at] < total && [side("It has more of", 1), side("It has less of", -1)],
  ];
}
