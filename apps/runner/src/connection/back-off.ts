const FIRST_DELAY_MS = 200;
const MAX_DELAY_MS = 10_000;

/** Doubles with each failure, and is spread over its upper half so that a fleet does not redial a server in step. */
export function backOffMs(failures: number, random: number = Math.random()): number {
  const ceiling = Math.min(MAX_DELAY_MS, FIRST_DELAY_MS * 2 ** failures);
  return Math.round((ceiling * (1 + random)) / 2);
}
