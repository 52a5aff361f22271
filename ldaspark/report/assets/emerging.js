// Themes that `infer` found in new documents, and that the model does not have.
import { data, plural } from "data";
import { bullets, card, el, heading, note, text } from "dom";
import { entry } from "entries";
import { library } from "library";
import { documentsAddress } from "route";
import { csvButton, saveBar } from "saving";
import { patternOf } from "search";

const EXAMPLES = 5;

function documents({ held, top_words: words }, theme) {
  const pattern = patternOf(words);
  const byText = Map.groupBy(held, (number) => library[number].text);
  const firsts = [...byText.values()].slice(0, EXAMPLES).map(([first]) => first);
  return [
    el("a", { class: "read", href: documentsAddress({ theme }) }, `List ${plural(held.length, "document")}`),
    firsts.map((number) => entry(library[number], pattern, documentsAddress({ theme, document: number }))),
  ];
}

export function emergingView() {
  const asRows = () => [
    ["words", "documents", "example"],
    ...data.emerging.map((theme) => [theme.top_words.join(", "), theme.documents, theme.examples[0]]),
  ];
  return [
    heading("Emerging themes"),
    note("Groups of newly scored documents whose words are far commoner than they were in training."),
    data.emerging.length ? saveBar(csvButton("Emerging themes", asRows)) : note("There are none."),
    data.emerging.map((theme, at) =>
      card(
        text(theme.top_words.join(" ")),
        note(plural(theme.documents, "document")),
        theme.held.length ? documents(theme, at) : bullets(theme.examples.map(text)),
      ),
    ),
  ];
}
