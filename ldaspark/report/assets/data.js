// The model, and how its numbers are written.
export const data = JSON.parse(document.getElementById("data").textContent);
export const byId = new Map(data.topics.map((topic) => [topic.id, topic]));
export const largest = data.topics.toSorted((a, b) => b.share - a.share);
export const changeOf = new Map(data.changes.map((change) => [change.topic, change]));

export const count = (number) => number.toLocaleString("en");
export const percent = (share) => `${(share * 100).toFixed(share && share < 0.001 ? 2 : 1)}%`;
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const topWords = (topic, n = 10) => topic.words.slice(0, n).map(([word]) => word);

export function periodName(start) {
  if (data.period === "quarter") return `${start.slice(0, 4)} Q${(Number(start.slice(5, 7)) + 2) / 3}`;
  return start.slice(0, { year: 4, month: 7, hour: 16 }[data.period] ?? 10);
}

// A topic's values in a series of periods or groups. Older models have no `low` and `high`.
export function valuesOf(series, topic) {
  return (series.shares[topic.id] ?? []).map((numbers, at) => {
    const [value, low, high] = numbers.map((number) => number / 10000);
    return { label: series.labels[at], documents: series.documents[at], value, low, high };
  });
}

export const withInterval = ({ value, low, high }) =>
  percent(value) + (low === undefined ? "" : ` (${percent(low)} to ${percent(high)})`);
