"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const percent = (share) => `${(100 * share).toFixed(share < 0.01 ? 2 : 1)}%`;
const BLUE = "#2f62b8", ORANGE = "#e07b1a";
let current = null, warning = null;

// Strings become text nodes, so nothing from the model is ever parsed as markup.
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// Plotly reads a few tags in its labels.
const literal = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

function chart(id, trace, xaxis = {}, yaxis = {}) {
  const axis = { automargin: true, zeroline: false, gridcolor: "#eef0f4", fixedrange: id !== "map" };
  const layout = {
    margin: { l: 4, r: 8, t: 4, b: 4 }, font: { family: "system-ui, sans-serif", size: 11 },
    xaxis: { ...axis, ...xaxis }, yaxis: { ...axis, ...yaxis }, hovermode: "closest", uirevision: 1,
  };
  const colours = { marker: { color: BLUE }, line: { color: BLUE } };
  if (byId(id)) Plotly.react(id, [{ ...colours, ...trace }], layout, { displayModeBar: false, responsive: true });
}

function showWords() {
  const weight = Number(byId("relevance").value);
  const relevance = ([, phi, overall]) => Math.log(phi) - (1 - weight) * Math.log(overall);
  const best = [...current.words].sort((a, b) => relevance(b) - relevance(a)).slice(0, 15);
  const longest = Math.max(...best.map(([, phi]) => phi));
  byId("words").replaceChildren(...best.map(([word, phi]) => {
    const bar = element("div", "bar");
    bar.style.width = `${(100 * phi) / longest}%`;
    return element("div", "word", element("bdi", "", word), bar, element("span", "note", percent(phi)));
  }));
}

function showCharts() {
  const { topics, periods, groups } = data;
  const scale = Math.min(48, 260 / Math.sqrt(topics.length)) / Math.sqrt(Math.max(...topics.map((t) => t.share)));
  chart("map", {
    x: topics.map((t) => t.point[0]), y: topics.map((t) => t.point[1]),
    mode: topics.length <= 60 ? "markers+text" : "markers", text: topics.map((t) => t.id), textfont: { size: 10 },
    hovertext: topics.map((t) => literal(`${t.id}: ${t.name}`)), hoverinfo: "text",
    marker: {
      size: topics.map((t) => Math.max(4, scale * Math.sqrt(t.share))), opacity: 0.8,
      color: topics.map((t) => (t === current ? ORANGE : "#a9c1e8")),
    },
  }, { visible: false }, { visible: false });
  const shares = { tickformat: ".1~%", rangemode: "tozero" };
  const mode = periods.labels.length < 20 ? "lines+markers" : "lines";
  chart("periods", { x: periods.labels, y: periods.shares[current.id], mode, fill: "tozeroy", fillcolor: "#e9f0fb" }, {}, shares);
  chart("groups", { x: groups.labels.map(literal), y: groups.shares[current.id], type: "bar" }, { type: "category" }, shares);
}

function select(topic) {
  current?.row.setAttribute("aria-current", false);
  current = topic;
  topic.row.setAttribute("aria-current", true);
  byId("name").replaceChildren(element("span", "id", `Topic ${topic.id} `), topic.name);
  byId("facts").textContent = `${percent(topic.share)} of the text · coherence ${topic.npmi.toFixed(2)}`;
  byId("cautions").replaceChildren(...topic.warnings.map(([, reason]) => element("p", "banner", reason)));
  const documents = topic.documents.map(([id, weight, excerpt]) => element(
    "div", "document", element("p", "note", `Document ${id} · ${percent(weight)} this topic`), element("bdi", "", excerpt),
  ));
  byId("documents").replaceChildren(...(documents.length ? documents : ["No document has this as its largest topic."]));
  showWords();
  showCharts();
}

function filter() {
  const terms = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const topic of data.topics) {
    const matches = terms.every((term) => term === `${topic.id}` || topic.text.includes(term));
    topic.row.hidden = !matches || (warning !== null && !topic.warnings.some(([kind]) => kind === warning));
  }
  const count = data.topics.filter((topic) => !topic.row.hidden).length;
  byId("found").textContent = `${count} of ${data.topics.length} topics, with share of the text and coherence`;
}

function order() {
  const key = byId("order").value, sign = key === "id" ? 1 : -1;
  const ordered = [...data.topics].sort((a, b) => sign * (a[key] - b[key]));
  byId("list").replaceChildren(...ordered.map((topic) => topic.row));
  return ordered;
}

for (const topic of data.topics) {
  const tags = topic.warnings.map(([kind]) => element("span", "tag", kind));
  topic.text = [topic.name, ...topic.words.map(([word]) => word)].join(" ").toLowerCase();
  topic.row = element(
    "button", "topic", element("span", "id", `${topic.id}`), element("b", "", topic.name, ...tags),
    element("span", "note", `${percent(topic.share)} · ${topic.npmi.toFixed(2)}`),
    element("span", "top", topic.top_words.join(", ")),
  );
  topic.row.onclick = () => select(topic);
}
const warningButtons = document.querySelectorAll("[data-warning]");
for (const button of warningButtons) {
  button.onclick = () => {
    warning = warning === button.dataset.warning ? null : button.dataset.warning;
    warningButtons.forEach((each) => each.setAttribute("aria-pressed", each.dataset.warning === warning));
    filter();
  };
}
byId("search").oninput = filter;
byId("order").onchange = order;
byId("relevance").oninput = showWords;
select(order()[0]);
filter();
byId("map").on("plotly_click", (event) => select(data.topics[event.points[0].pointIndex]));
for (const key of ["temperature", "log_likelihood"]) {
  chart(key, { x: data.trace.iteration, y: data.trace[key], mode: "lines", connectgaps: true });
}
