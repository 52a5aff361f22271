// The model, and how its numbers are written.
export const data = JSON.parse(document.getElementById("data").textContent);
export const byId = new Map(data.topics.map((topic) => [topic.id, topic]));
export const largest = data.topics.toSorted((a, b) => b.share - a.share);
export const changeOf = new Map(data.changes.map((change) => [change.topic, change]));

export const count = (number) => number.toLocaleString("en");
export const percent = (share) => `${(share * 100).toFixed(share && share < 0.001 ? 2 : 1)}%`;
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const topWords = (topic, n = 10) => topic.words.slice(0, n).map(([word]) => word);

export const OF_THE_WORDS =
  "Share of all the words, in which a long document counts for more than a short one.";
export const OF_A_DOCUMENT =
  "Share of the average document, in which a long one counts no more than a short one.";
export const WHY_SHARES_DIFFER =
  "A topic of short documents has more of the average document than of the words, and one of long documents has less.";

// An empty group cannot stand in an address, where it would mean any group.
export const groupValue = (group) => group || "(blank)";

const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });
export const languageName = (code) => (/^[a-z]{2,3}$/.test(code) ? LANGUAGES.of(code) : code);

const lastDayOfWeek = (start) => new Date(Date.parse(start) + 6 * 86400000).toISOString().slice(0, 10);

export function periodName(start) {
  if (data.period === "quarter") return `${start.slice(0, 4)} Q${(Number(start.slice(5, 7)) + 2) / 3}`;
  if (data.period === "week" && Date.parse(start)) return `${start} to ${lastDayOfWeek(start)}`;
  return start.slice(0, { year: 4, month: 7, hour: 16 }[data.period] ?? 10);
}

// The time from the start of one period to the end of another, as words in a sentence.
export function during(first, last = first) {
  if (data.period === "week")
    return `in the ${first === last ? "week" : "weeks"} from ${first} to ${lastDayOfWeek(last)}`;
  return first === last ? `in ${periodName(first)}` : `from ${periodName(first)} to ${periodName(last)}`;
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
