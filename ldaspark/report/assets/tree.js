// The topics' hierarchy, as families that open into smaller ones.
import { byId, data, percent, plural } from "data";
import { bullets, card, caution, el, heading, note, text } from "dom";
import { isHidden, nameOf } from "edits";
import { link, weakBadge } from "list";
import { address, adjust, current } from "route";
import { csvButton, saveBar } from "saving";

const FAMILIES = 12; // that the first level has
const BRANCHES = 6; // that a family opens into

const childrenOf = Object.groupBy(data.tree, (node) => node.parent);
const isShown = (node) => byId.has(node.topic) && !isHidden(byId.get(node.topic));
const leavesOf = (node) =>
  childrenOf[node.node] ? childrenOf[node.node].flatMap(leavesOf) : [node].filter(isShown);

// Undo the highest joins below a node, until there are so many parts.
function partsOf(node, count) {
  let parts = [node];
  while (parts.length < count) {
    const [highest] = parts.filter((part) => childrenOf[part.node]).sort((a, b) => b.height - a.height);
    if (!highest) break;
    parts = parts.flatMap((part) => (part === highest ? childrenOf[part.node] : part));
  }
  return parts.filter((part) => leavesOf(part).length).sort((a, b) => b.share - a.share);
}

export const LOOSE = "its topics share hardly more words than any two, so its name and its total mean little";

// A model of an earlier format has only a tree, which is cut here.
export function topFamilies() {
  const families = data.tree.filter((node) => Number.isInteger(node.family) && leavesOf(node).length);
  if (families.length || !data.tree.length) return families.sort((a, b) => b.share - a.share);
  return partsOf(childrenOf.null[0], Math.min(FAMILIES, Math.ceil(data.nTopics / 3)));
}
export const isFamily = (node) => leavesOf(node).length > 1;
export const familyOf = (topic) =>
  topFamilies().find((node) => isFamily(node) && leavesOf(node).some((leaf) => leaf.topic === topic.id));
export const familyLink = (node) =>
  el("a", { href: address({ view: "tree", open: node.node }) }, text(node.name));

// The address lists the open families, so that Back and a link find them open.
function family(node, summary) {
  const opened = () => (current().open ?? "").split(",").filter(Boolean).map(Number);
  const inside = () =>
    el(
      "div",
      {},
      node.description && note(text(node.description)),
      node.isLoose && caution(`This family is loose: ${LOOSE}.`),
      bullets(partsOf(node, BRANCHES).map(branch)),
    );
  function ontoggle({ target }) {
    if (!target.isConnected || current().view !== "tree") return;
    if (target.children.length === 1) target.append(inside());
    const others = opened().filter((other) => other !== node.node);
    adjust({ open: (target.open ? [...others, node.node] : others).join() });
  }
  const open = opened().includes(node.node);
  return el("details", { open, ontoggle }, el("summary", {}, summary), open && inside());
}

function branch(node) {
  const leaves = leavesOf(node);
  const share = percent(leaves.reduce((sum, leaf) => sum + byId.get(leaf.topic).share, 0));
  if (leaves.length === 1)
    return [link(byId.get(leaves[0].topic)), ` ${share}`, weakBadge(byId.get(leaves[0].topic))];
  const badge = node.isLoose && el("span", { class: "badge" }, "loose");
  return family(node, [text(node.name), ` ${share}, ${plural(leaves.length, "topic")}`, badge]);
}

export function treeView() {
  const families = topFamilies();
  const asRows = () => [
    ["family", "topic", "share"],
    ...families.flatMap((family) =>
      leavesOf(family).map((leaf) => [family.name, nameOf(byId.get(leaf.topic)), byId.get(leaf.topic).share]),
    ),
  ];
  return [
    heading("Families of topics"),
    card(
      "By the words of their documents",
      note(
        "Open a family to see its parts. A share is of all the words. To merge along this tree, put reduce = N in an edits file.",
      ),
      saveBar(csvButton("Families", asRows)),
      bullets(families.map(branch)),
    ),
  ];
}
