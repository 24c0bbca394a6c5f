import { KEY_OPENING, privateKeyAt } from './private-keys.js';
import { SHAPES, type Shape } from './shapes.js';
import type { Sighting } from './sighting.js';

const endingIn = (sign: string): Shape[] => SHAPES.filter(({ opening }) => opening.source.endsWith(sign));
const anyOf = (shapes: Shape[]): string => shapes.map(({ opening }) => `(${opening.source})`).join('|');
const [UNDERSCORED, HYPHENATED] = [endingIn('_'), endingIn('-')];
const OTHERS = SHAPES.filter((shape) => !UNDERSCORED.includes(shape) && !HYPHENATED.includes(shape));
const BY_GROUP = [...UNDERSCORED, ...HYPHENATED, ...OTHERS];
/** Looking for `_` or `-` and then behind it is several times faster than trying each opening at each letter. */
const OPENINGS = new RegExp(`_(?<=${anyOf(UNDERSCORED)})|-(?<=${anyOf(HYPHENATED)})|${anyOf(OTHERS)}`, 'g');
const KEY_OPENINGS = new RegExp(KEY_OPENING, 'g');
/** A letter or digit, unless it is the end of an escape such as `\n` or `%3D`. */
const ENDS_IN_WORD = /[A-Za-z\d]$/;
const ENDS_IN_ESCAPE = /\\[nrt]$|%[\dA-F]{2}$/;

/** How far before an opening the text can matter. */
export const LOOK_BEHIND = 3;

/** All that is shaped like a credential and opens at `from` or later. `hasEnded` says that no more text will come. */
export function findShapes(text: string, from: number, hasEnded: boolean): Sighting[] {
  const sightings: Sighting[] = [];
  const keep = (sighting: Sighting): void => {
    if (sighting.spans.length > 0 || sighting.undecidedFrom !== undefined) sightings.push(sighting);
  };
  OPENINGS.lastIndex = from;
  for (let match = OPENINGS.exec(text); match; match = OPENINGS.exec(text)) {
    const end = OPENINGS.lastIndex;
    // Openings may overlap, and what is found must not depend on where the search began.
    OPENINGS.lastIndex = match.index + 1;
    let group = 1;
    while (match[group] === undefined) group++;
    const shape = BY_GROUP[group - 1];
    const origin = end - (match[group]?.length ?? 0);
    if (!shape || origin < from || (shape.beginsWord && continuesWord(text, origin))) continue;
    keep(judge(shape, text, origin, end, hasEnded));
  }
  KEY_OPENINGS.lastIndex = from;
  for (let match = KEY_OPENINGS.exec(text); match; match = KEY_OPENINGS.exec(text)) {
    const end = KEY_OPENINGS.lastIndex;
    KEY_OPENINGS.lastIndex = match.index + 1;
    keep(privateKeyAt(text, match.index, end, hasEnded));
  }
  return sightings;
}

function judge(
  { kind, body, isCredential }: Shape,
  text: string,
  origin: number,
  start: number,
  hasEnded: boolean,
): Sighting {
  body.lastIndex = start;
  const match = body.exec(text);
  const whole = match?.[0] ?? '';
  if (!hasEnded && start + whole.length === text.length) return { kind, origin, spans: [], undecidedFrom: start };
  const isSecret = isCredential(text.slice(origin, start), whole);
  return { kind, origin, spans: isSecret ? [{ start, end: start + (match?.[1] ?? whole).length }] : [] };
}

function continuesWord(text: string, at: number): boolean {
  const before = text.slice(Math.max(0, at - LOOK_BEHIND), at);
  return ENDS_IN_WORD.test(before) && !ENDS_IN_ESCAPE.test(before);
}
