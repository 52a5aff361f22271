// Matching what is typed, whatever its case, its accents, or its plurals.
const LETTER = "[[\\p{L}\\p{M}\\p{N}]--[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}]]";

export const fold = (words) =>
  words
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

// What a word's singular and plural have in common.
export function stem(word) {
  if (word.length < 4 || /(ss|us|is)$/.test(word)) return word;
  return word.replace(/(ies|ie|y|es|e|s)$/, "");
}

const escaped = (word) => [...word].map((each) => `\\u{${each.codePointAt(0).toString(16)}}`).join("");
const anyNumber = (word) => `${escaped(stem(word))}(?:ies|ie|ys?|es?|s)?`;
const wholeWords = (patterns) => new RegExp(`(?<!${LETTER})(${patterns.join("|")})(?!${LETTER})`, "iv");
const phrasePattern = (words) => words.map(anyNumber).join("[\\s_\\-]+");

// A query is words, all of which must be there, and phrases in quotation marks.
export function parse(query) {
  const parts = fold(query).match(/["“][^"”]+["”]?|[^\s"“”]+/g) ?? [];
  const terms = parts.map((part) => part.match(/[^\s"“”]+/g)).filter(Boolean);
  const patterns = terms.map((words) => wholeWords([phrasePattern(words)]));
  const stems = terms.flat().map(stem);
  const asPhrase = wholeWords([phrasePattern(terms.flat())]);
  return {
    isEmpty: !terms.length,
    // Looking for the plain stems first is many times quicker than the patterns alone.
    matches: (folded) =>
      stems.every((each) => folded.includes(each)) && patterns.every((pattern) => pattern.test(folded)),
    hasPhrase: (folded) => terms.length < 2 || asPhrase.test(folded),
    marks: wholeWords(terms.map(phrasePattern)),
  };
}

export function patternOf(words) {
  const longestFirst = words.toSorted((a, b) => b.length - a.length);
  return wholeWords(longestFirst.map((word) => word.split("_").map(escaped).join("[ _\\-]")));
}
