// One group, and the topics that mark it off from the others.
import { bars } from "bars";
import {
  count,
  data,
  groupValue,
  OF_A_DOCUMENT,
  percent,
  plural,
  valuesOf,
  WHY_SHARES_DIFFER,
  withInterval,
} from "data";
import { card, caution, choice, controls, el, heading, note, text } from "dom";
import { nameOf } from "edits";
import { linkTo } from "library";
import { link, weakBadge } from "list";
import { address, go } from "route";

const groupsOf = (column) => data.groups.find((each) => each.column === (column ?? each.column));

export function groupLink(column, group) {
  const name = text(groupValue(group));
  if (!groupsOf(column)?.labels.includes(group)) return name;
  return el("a", { href: address({ view: "groups", column, group: groupValue(group) }) }, name);
}

function missingGroup({ column, group }) {
  const others = el("a", { href: address({ view: "groups" }) }, "See the groups that it has.");
  return [heading("No such group"), caution("This page has no group ", text(group ?? column), ". ", others)];
}

function rowsOf(groups, at) {
  const { column, labels, overall, total } = groups;
  const isFound = (topic) =>
    data.findings.some(
      (each) =>
        each.kind === "group" &&
        each.topic === topic.id &&
        each.group === labels[at] &&
        each.group_column === column,
    );
  return data.topics.flatMap((topic) => {
    const own = valuesOf(groups, topic)[at];
    if (!own) return [];
    return {
      ...own,
      baseline: Math.max(
        (overall[topic.id] * total - own.value * own.documents) / (total - own.documents),
        0,
      ),
      name: nameOf(topic),
      label: [
        link(topic),
        weakBadge(topic),
        isFound(topic) && el("span", { class: "badge change" }, "beyond chance"),
      ],
      href: linkTo({ topic: topic.id, column, group: groupValue(labels[at]) }),
    };
  });
}

export function groupsView(state) {
  const groups = groupsOf(state.column);
  const at = state.group ? groups?.labels.map(groupValue).indexOf(state.group) : 0;
  if (!groups || at < 0) return missingGroup(state);
  const { column, labels, documents, total, leftOut } = groups;
  const group = groupValue(labels[at]);
  const rows = rowsOf(groups, at);
  function side(title, sign) {
    const gap = (row) => (row.value - row.baseline) * sign;
    const some = rows
      .filter((row) => gap(row) > 0)
      .sort((a, b) => gap(b) - gap(a))
      .slice(0, 10);
    const format = (row) => [withInterval(row), note(`others ${percent(row.baseline)}`)];
    return card(
      `It has ${title}`,
      some.length
        ? bars(
            {
              title: `${column} ${group} has ${title} these topics`,
              meaning: `${OF_A_DOCUMENT} ${WHY_SHARES_DIFFER}`,
            },
            some,
            format,
          )
        : note("Nothing."),
    );
  }
  const asOptions = (names) => names.map((name) => [name, name]);
  return [
    heading("What marks off ", text(group)),
    controls(
      data.groups.length > 1 &&
        choice("column", "Column", asOptions(data.groups.map((each) => each.column)), column, (name) =>
          go({ column: name, group: null }),
        ),
      choice("group", "Group", asOptions(labels.map(groupValue)), group, (name) => go({ group: name })),
    ),
    note(
      "It has ",
      el("a", { href: linkTo({ column, group }) }, plural(documents[at], "document")),
      ` of ${count(total)}. A bar is the topic's share of the average document in this group, and leads to those documents.`,
      " The black line is its 95% interval, and the orange mark its share in all the others.",
      leftOut > 0 && ` ${plural(leftOut, "smaller group")} can be found only in the model's table.`,
    ),
    documents[at] < total && [side("more of", 1), side("less of", -1)],
  ];
}
