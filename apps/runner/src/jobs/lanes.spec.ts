import { expect, it } from '@jest/globals';
import { QUICK_MS, nextInTurn } from './lanes.js';

const NOW = 1_000_000;
let count = 0;
const job = (name: string, { person = 'a', isBackground = false, stage = undefined, ...state } = {}) => ({
  name,
  order: { createdAt: count++, stage, owner: { person, isBackground } },
  phase: 'waiting',
  ...state,
});
const running = (more = {}) => job('', { phase: 'supervised', holdsSlot: true, startedAt: NOW, ...more });
const next = (slots: number, jobs: object[], served = {}) =>
  nextInTurn(jobs as never[], slots, (person) => served[person] ?? 0, NOW).map(({ name }) => name);

it('keeps each kind of job from holding up the others', () => {
  const waiting = [job('command'), job('check', { stage: {} }), job('background', { isBackground: true })];
  expect(next(1, [running(), ...waiting])).toEqual(['check', 'background']);
  expect(next(1, [running({ stage: {}, startedAt: 0 }), ...waiting])).toEqual(['command', 'background']);
  expect(next(1, [running({ isBackground: true }), ...waiting])).toEqual(['command', 'check']);
  expect(next(1, [running({ startedAt: NOW - QUICK_MS }), ...waiting])).toEqual(['command', 'check']);
  expect(next(1, [running({ isBackground: true, isServer: true }), ...waiting])).toHaveLength(3);
});

it("takes people in turn, and each one's jobs in order", () => {
  const waiting = [job('a1'), job('a2'), job('a3'), job('b1', { person: 'b' }), job('b2', { person: 'b' })];
  expect(next(4, waiting)).toEqual(['a1', 'b1', 'a2', 'b2']);
  expect(next(2, [running(), ...waiting])).toEqual(['b1']);
  expect(next(1, waiting, { a: 2, b: 1 })).toEqual(['b1']);
});

it("holds only their own person's jobs back for long commands, and those up to a bound", () => {
  const long = (count) => Array.from({ length: count }, () => running({ startedAt: NOW - QUICK_MS }));
  const waiting = ['a', 'b'].flatMap((person) => [
    job(`${person} command`, { person }),
    job(`${person} background`, { person, isBackground: true }),
  ]);
  expect(next(2, [...long(7), ...waiting])).toEqual(['a command', 'b command', 'b background']);
  expect(next(2, [...long(1), running({ person: 'b', isBackground: true }), ...waiting])).toContain('a background');
  expect(next(2, [...long(8), ...waiting])).toEqual(['b command', 'b background']);
});
