/** Tells whether a text holds any of `questions`, ignoring case and spacing. */
export function questionMatcher(questions: readonly string[]): (text: string) => boolean {
  const wanted = questions.map(fold).filter((question) => question !== "");
  return (text) => {
    const folded = fold(text);
    return wanted.some((question) => folded.includes(question));
  };
}

/** Upper case last, because lower case keeps "ß" apart from "ss", and "ς" apart from "σ". */
function fold(text: string): string {
  return text.normalize("NFKC").toLowerCase().toUpperCase().replace(/\s+/g, "");
}
