// Themes that `infer` found in new documents, and that the model does not have.
import { data, plural } from "data";
import { bullets, card, heading, note, text } from "dom";
import { csvButton, saveBar } from "saving";

export function emergingView() {
  const asRows = () => [
    ["words", "documents", "example"],
    ...data.emerging.map((theme) => [theme.top_words.join(", "), theme.documents, theme.examples[0]]),
  ];
  return [
    heading("Emerging themes"),
    note("Groups of newly scored documents whose words are far commoner than they were in training."),
    data.emerging.length ? saveBar(csvButton("Emerging themes", asRows)) : note("There are none."),
    data.emerging.map((theme) =>
      card(
        text(theme.top_words.join(" ")),
        note(plural(theme.documents, "document")),
        bullets(theme.examples.map(text)),
      ),
    ),
  ];
}
