// The topics' hierarchy, as families that open into smaller ones.
import { byId, data, percent, plural } from "data";
import { bullets, card, folded, heading, note, text } from "dom";
import { isHidden, nameOf } from "edits";
import { link } from "list";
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

function branch(node) {
  const leaves = leavesOf(node);
  const share = percent(leaves.reduce((sum, leaf) => sum + leaf.share, 0));
  if (leaves.length === 1) return [link(byId.get(leaves[0].topic)), ` ${share}`];
  return folded([text(node.name), ` ${share}, ${plural(leaves.length, "topic")}`], () =>
    bullets(partsOf(node, BRANCHES).map(branch)),
  );
}

export function treeView() {
  const families = partsOf(childrenOf.null[0], Math.min(FAMILIES, Math.ceil(data.nTopics / 3)));
  const asRows = () => [
    ["family", "topic", "share"],
    ...families.flatMap((family) =>
      leavesOf(family).map((leaf) => [family.name, nameOf(byId.get(leaf.topic)), leaf.share]),
    ),
  ];
  return [
    heading("Families of topics"),
    card(
      "By the words that they share",
      note(
        "Open a family to see its parts. A share is of all the words. To merge along this tree, put reduce = N in an edits file.",
      ),
      saveBar(csvButton("Families", asRows)),
      bullets(families.map(branch)),
    ),
  ];
}
