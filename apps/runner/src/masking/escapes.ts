/* oxlint-disable no-control-regex */

// Control sequences (colour, cursor), operating system commands (titles, links) and character set choices.
const ESCAPES = /\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|[()][0-B]|[78=>M])/g;
const UNFINISHED = /\x1b(?:\[[0-?]{0,64}[ -/]{0,4}|\][^\x07\x1b\n]{0,2048}\x1b?|[()])?$/;
const MAX_UNFINISHED_LENGTH = 2051;

export function stripEscapes(text: string): string {
  return text.includes('\x1b') ? text.replace(ESCAPES, '') : text;
}

/** The beginning of an escape that a text ends with, or nothing. */
export function unfinishedEscape(text: string): string {
  return UNFINISHED.exec(text.slice(-MAX_UNFINISHED_LENGTH))?.[0] ?? '';
}
