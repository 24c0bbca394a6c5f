import { clip } from '@farhand/protocol';

const SHOWN = 6;
const NAME_LENGTH = 60;

/** A few names, and the count of the rest. */
export function listed(names: string[]): string {
  const shown = names.slice(0, SHOWN).map((name) => clip(name, NAME_LENGTH));
  return shown.join(', ') + (names.length > SHOWN ? ` and ${names.length - SHOWN} more` : '');
}
