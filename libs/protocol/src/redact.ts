import { clip, oneLine } from './text.js';

const MASK = '[redacted]';

// Every quantifier is bounded or anchored by a literal, so long input costs linear time.
const CREDENTIALS: [RegExp, string][] = [
  [/-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[^]*?(?:-----END [A-Z ]{0,30}PRIVATE KEY-----|$)/g, MASK],
  [
    /\b(?:wc_(?:pat|admin|agent(?!_task_)|acct|pair|invite|cookie|oat|ort|oac|csec)|wck|gh[pousr]|github_pat|npm)_[\w-]{16,}/g,
    MASK,
  ],
  [/\b(?:(?:sk|glpat|xox[abprs])-[\w-]{20,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b)/g, MASK],
  [/\b(Bearer|Basic) [\w.~+/=-]{16,}/g, `$1 ${MASK}`],
  [/(:\/\/[^\s:/@]{0,200}:)[^\s/@]{1,200}@/g, `$1${MASK}@`],
  [
    /((?:password|passwd|secret|token|api[_-]?key|access[_-]?key)["']?(?:=|: ?))(?:"[^"\n]*"|'[^'\n]*'|[^\s"'&]+)/gi,
    `$1${MASK}`,
  ],
  [/(--(?:password|secret|token|key|api-key)[ =])\S+/g, `$1${MASK}`],
];

/** Masks what looks like a credential, for text that is kept: ledgers, summaries and logs of our own. */
export function redact(text: string): string {
  return CREDENTIALS.reduce((masked, [pattern, mask]) => masked.replace(pattern, mask), text);
}

/** A short line to keep. It is redacted before the cut, which could leave half a credential that no pattern knows. */
export function redactedLine(text: string, length: number): string {
  // PostgreSQL refuses a NUL.
  return clip(oneLine(redact(text).replaceAll('\0', ' ')), length);
}
