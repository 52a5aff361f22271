// Matching what is typed by its words, whatever their case, their accents or the marks between them.
const UNSPACED =
  "[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}ー]";
const LETTER = `[[\\p{L}\\p{M}\\p{N}]--${UNSPACED}]`;
const EDGE = `(?:(?<!${LETTER})|(?!${LETTER}))`;
const GAP = `${EDGE}[^\\p{L}\\p{N}]*`;
const SIGNS = `(?:#|\\+\\+)(?!\\p{L})`; // as in C# and C++
const WORD = new RegExp(
  `(?<!${LETTER})\\.net(?!${LETTER})|${LETTER}+(?:${SIGNS})?|${UNSPACED}+|\\p{Extended_Pictographic}`,
  "gv",
);
const IS_UNSPACED = new RegExp(UNSPACED, "v");
const ASCII = /^\p{ASCII}*$/u;

const formsByWord = new Map();

export function fold(words) {
  if (ASCII.test(words)) return words.toLowerCase();
  const bare = words.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  return bare.normalize("NFC").toLowerCase().replaceAll("ς", "σ").replaceAll("ß", "ss");
}

// Each list has the forms that the model's rules take for one word.
export function learnForms(lists) {
  for (const list of lists) {
    const folded = list.map(fold);
    for (const word of folded) formsByWord.set(word, folded);
  }
}

export const formsOf = (word) => formsByWord.get(word) ?? [word];
export const isUnspaced = (word) => IS_UNSPACED.test(word);

const wordsIn = (words) => fold(words).match(WORD) ?? [];
const escaped = (word) => [...word].map((each) => `\\u{${each.codePointAt(0).toString(16)}}`).join("");

// A phrase is a list of words, and a word is the list of its forms.
const source = (phrase) => phrase.map((forms) => `(?:${forms.map(escaped).join("|")})`).join(GAP);
const anyOf = (phrases) => new RegExp(`${EDGE}(?:${phrases.map(source).join("|")})${EDGE}(?!${SIGNS})`, "gv");
const asTyped = (words) => words.map((word) => [word]);

function finder(phrase) {
  const pattern = anyOf([phrase]);
  // Looking for the plain words first is many times quicker than the pattern alone.
  return (folded) =>
    phrase.every((forms) => forms.some((form) => folded.includes(form))) && folded.search(pattern) >= 0;
}

// A query is words, all of which must be there in some form, and phrases in quotation marks, as typed.
export function parse(query) {
  const parts = query.match(/["“„][^"”“]+["”“]?|[^\s"“”„]+/g) ?? [];
  const terms = parts
    .map((part) => ({ words: wordsIn(part), isQuoted: /^["“„]/.test(part) }))
    .filter(({ words }) => words.length);
  const phrases = terms.map(({ words, isQuoted }) => (isQuoted ? asTyped(words) : words.map(formsOf)));
  const needed = phrases.map(finder);
  const exact = terms.map(({ words }) => finder(asTyped(words)));
  const together = finder(phrases.flat());
  return {
    isEmpty: !terms.length,
    matches: (folded) => needed.every((finds) => finds(folded)),
    rank: (folded) =>
      2 * exact.every((finds) => finds(folded)) + Number(terms.length < 2 || together(folded)),
    marks: anyOf(phrases),
  };
}

export function patternOf(words) {
  const longestFirst = words.toSorted((a, b) => b.length - a.length);
  const phrases = longestFirst.map((word) => wordsIn(word).map(formsOf)).filter((phrase) => phrase.length);
  return phrases.length ? anyOf(phrases) : null;
}

// Where a pattern is found in a text that has not been folded, as pairs of a start and an end.
export function spansOf(passage, pattern) {
  if (!pattern) return [];
  const spans = (folded) =>
    [...folded.matchAll(pattern)].map((hit) => [hit.index, hit.index + hit[0].length]);
  if (ASCII.test(passage)) return spans(fold(passage));
  const pieces = [...passage.matchAll(/\P{M}\p{M}*|\p{M}+/gu)].map((piece) => [fold(piece[0]), piece.index]);
  const places = [...pieces.flatMap(([folded, at]) => Array(folded.length).fill(at)), passage.length];
  return spans(pieces.map(([folded]) => folded).join("")).map((span) => span.map((at) => places[at]));
}
