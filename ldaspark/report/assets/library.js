// The documents that the page holds. They are unpacked once, while the first view is being read.
import { byId, count, data, plural } from "data";
import { fold } from "search";

async function unpacked() {
  const binary = atob(document.getElementById("documents").textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  const rows = await new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")),
  ).json();
  return rows.map(([id, text, date, period, groups, topics, weights], number) => {
    const mixture = topics
      .map((topic, at) => ({ topic: byId.get(topic), weight: weights[at] / 100 }))
      .filter(({ topic }) => topic);
    return { number, id, text, folded: fold(text), date, period, groups, mixture };
  });
}

export const library = unpacked();

export const weightOf = (document, topic) =>
  document.mixture.find((each) => each.topic === topic)?.weight ?? 0;

export function coverage() {
  const { held, total } = data.documents;
  if (!held)
    return "This page holds no documents. To read them here, train with --report, or with the text column in --keep-columns.";
  if (held >= total) return `This page holds all ${plural(total, "document")}.`;
  return `This page holds a sample of ${count(held)} of the ${count(total)} documents, with some of every topic if there is room.`;
}
