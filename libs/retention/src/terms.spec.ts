import { DAY_MS } from '@farhand/protocol';
import { expect, test } from '@jest/globals';
import { cutoffsOf } from './terms.js';

test.each([
  ['the defaults wait a whole term after an upgrade', {}, 59, {}],
  ['each default then applies by itself', {}, 61, { sessions: DAY_MS }],
  ['both do after a year', {}, 366, { sessions: 306 * DAY_MS, audit: DAY_MS }],
  ['a chosen term applies at once', { sessionDays: 8, auditDays: 1 }, 0, { sessions: -8 * DAY_MS, audit: -DAY_MS }],
  ['0 is for ever', { sessionDays: 0, auditDays: 0 }, 9999, {}],
])('%s', (_, options, day, cutoffs) => {
  expect(cutoffsOf(options, 0, day * DAY_MS)).toEqual(cutoffs);
});
