import { createRequire } from 'node:module';

const Sequencer = createRequire(import.meta.resolve('jest'))('@jest/test-sequencer').default;

/** These take far longer than their size suggests. */
const SMALL_AND_SLOW = /\/(weakening|comparisons|odd-arguments|backup|authorization)\.spec\.ts$/;

/** With no earlier run to go by, Jest starts the largest files first, and a slow one would be left to end alone. */
export default class extends Sequencer {
  sort(tests) {
    const rank = ({ path }) => (SMALL_AND_SLOW.test(path) ? 0 : 1);
    return super.sort(tests).sort((a, b) => rank(a) - rank(b));
  }
}
