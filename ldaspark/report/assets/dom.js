// Elements are built from values, never from markup, so that the user's text stays text.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(Infinity).filter((child) => child !== false && child != null);
export const el = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
export const refill = (node, ...children) => node.replaceChildren(...present(children));

export const text = (value) => el("bdi", {}, value);
export const note = (...children) => el("p", { class: "note" }, children);
export const heading = (...children) => el("h2", { tabindex: -1 }, children);
export const card = (title, ...children) => el("section", { class: "card" }, el("h3", {}, title), children);
export const pair = (...children) => el("div", { class: "pair" }, children);
export const bullets = (items) => el("ul", {}, items.map((item) => el("li", {}, item)));
export const joined = (items, gap = ", ") => items.map((item, at) => [at ? gap : "", item]);

export function table(columns, rows, kind) {
  const head = columns && el("thead", {}, el("tr", {}, columns.map((name) => el("th", { scope: "col" }, name))));
  const line = ([first, ...cells]) =>
    el("tr", {}, el("th", { scope: "row" }, first), cells.map((cell) => el("td", {}, cell)));
  return el("table", { class: kind }, head, el("tbody", {}, rows.map(line)));
}

// What `make` returns is built only when it is asked for.
export function folded(summary, make) {
  const ontoggle = ({ target }) => target.children.length === 1 && target.append(make());
  return el("details", { ontoggle }, el("summary", {}, summary));
}

export function choice(id, label, options, chosen, change) {
  const option = ([value, name]) => el("option", { value, selected: String(value) === String(chosen) }, name);
  const onchange = ({ target }) => change(target.value);
  return el("label", {}, `${label} `, el("select", { id, onchange }, options.map(option)));
}
