// Put together as the tests run, so that nothing shaped like a credential is committed.
import { createHash } from 'node:crypto';

/** Letters and digits that look random, and are the same for the same seed. */
export function noise(length: number, seed = 'seed'): string {
  let text = '';
  for (let round = 0; text.length < length; round++) {
    text += createHash('sha512').update(`${seed} ${round}`).digest('base64').replace(/\W/g, '');
  }
  return text.slice(0, length);
}

export const githubToken = (seed = 'github') => ['ghp', noise(36, seed)].join('_');

const armour = (word: string, type: string) => `-----${word} ${type} KEY-----`;

/** The lines of a key in PEM: an opening, five full lines, a short one and a closing. */
export function privateKey(seed = 'key', type = 'RSA PRIVATE'): string[] {
  const body = `MII${noise(5 * 64 + 19, seed)}==`.match(/.{1,64}/g)!;
  return [armour('BEGIN', type), ...body, armour('END', type)];
}
