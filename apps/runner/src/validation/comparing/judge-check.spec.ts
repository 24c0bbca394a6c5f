import { describe, expect, test } from '@jest/globals';
import { judgeCheck } from './judge-check.js';

const QUIET = { installedAt: 1, reinstalled: false, edited: [], suspects: [], mayBeStale: false, serving: false };
let clock = 0;

/** `a` passes, `a!x` fails with the signature x, `a?` is skipped, and `E:x` is an error. `file/a` lies in another file. */
function run(words: string, { around = {}, ...rest } = {}) {
  const items = words.split(' ').filter(Boolean);
  const errors = items.filter((word) => word.startsWith('E:')).map((word) => ({ message: word, signature: word }));
  const tests = items
    .filter((word) => !word.startsWith('E:'))
    .map((word) => {
      const [, path = 'a.test.js', name, mark, signature] = /^(?:(.+)\/)?(\w+)([!?]?)(\w*)$/.exec(word);
      return { name, path, signature, outcome: { '': 'passed', '!': 'failed', '?': 'skipped' }[mark] };
    });
  const count = (outcome) => tests.filter((one) => one.outcome === outcome).length;
  const counts = { passed: count('passed'), failed: count('failed'), skipped: count('skipped') };
  const outcome = counts.failed + errors.length > 0 ? 'failed' : counts.passed > 0 ? 'passed' : 'zero_tests';
  const facts = { jobId: 'j', sessionId: 's', at: ++clock, parsed: 'p', obstructed: false };
  return { ...facts, outcome, counts, tests, errors, around: { ...QUIET, ...around }, ...rest };
}

const CODE = { path: 'a.js', role: 'code', before: 'x', after: 'y' };
const TEST = { path: 'a.test.js', role: 'test', before: 'x', after: 'y' };

/** Each list of runs is on one tree. `clean` is the present one, bare. */
function judge({ now, before = [], mix = [], without = [], clean = [], changes = [CODE], renames = [], need = {} }) {
  const placed = (runs, place) =>
    [runs].flat().map((one) => ({ place, ...(typeof one === 'string' ? run(one) : one) }));
  const runs = {
    now: [...placed(now, 'folder'), ...placed(clean, 'bare').map((one) => ({ ...one, isControl: true }))],
    before: placed(before, 'bare'),
    mix: placed(mix, 'bare'),
    without: placed(without, 'bare'),
  };
  const hasTests = changes.some(({ role }) => role !== 'code');
  const trees = { withOpeningTests: hasTests ? ['mix'] : [], withOpeningCode: hasTests ? 'without' : 'before' };
  const scope = { base: 'before', present: 'now', changes, renames: new Map(renames), ...trees };
  const check = { action: 'test', adapter: 'node', dir: '.', ...need.check };
  const known = { scope, sessionId: 's', parsed: 'p', runsOn: async (tree) => runs[tree] };
  return judgeCheck({ isImplied: false, paths: changes.map(({ path }) => path), ...need, check }, known);
}

const inFile = (...names) => names.map((name) => `${name} (a.test.js)`);

describe('which run is asked for', () => {
  const added = { path: 'b.test.js', role: 'test', after: 'y' };
  test.each([
    ['none, when it is green and no test changed', { now: 'a b' }, undefined],
    ['the present one first', { now: [] }, 'present'],
    ["not another session's", { now: run('a', { sessionId: 'other' }) }, 'present'],
    ['not one that parsed other files', { now: run('a', { parsed: 'other' }) }, 'present'],
    ['the opening source, after a failure', { now: 'a b!x' }, 'opening'],
    ['the opening source, after a skip', { now: 'a b?' }, 'opening'],
    ['the opening source, after a deletion', { now: 'a', changes: [{ ...CODE, after: undefined }] }, 'opening'],
    ['the opening tests, after a change to them', { now: 'a', changes: [CODE, TEST] }, 'opening_tests'],
    [
      'the opening tests, where a new file shares their process',
      { now: 'a b.test.js/b', changes: [CODE, added] },
      'opening_tests',
    ],
    [
      'only the opening code, where it does not',
      { now: run('a b.test.js/b', { isolated: true }), changes: [CODE, added] },
      'opening_code',
    ],
    [
      'a clean run, after the session wrote an ignored file',
      { now: run('a', { around: { suspects: ['b/x.js'] } }) },
      'clean',
    ],
    [
      'the opening source again, under other dependencies',
      { before: run('a b!x', { sessionId: 'o', around: { installedAt: 0 } }), now: 'a b!x' },
      'opening',
    ],
    [
      'the present one again, after a later install',
      { now: run('a b!x'), before: run('a', { around: { installedAt: 2, reinstalled: true } }) },
      'present',
    ],
  ])('%s', async (_, given, purpose) => {
    expect((await judge(given)).due?.purpose).toBe(purpose);
  });
});

describe('a failure', () => {
  test.each([
    ['that passed before', 'a b!x', 'a b', inFile('b')],
    ['of a new test', 'a b!x c!x', 'a b!x', inFile('c')],
    ['of a second test with the same name', 'a b!x b!x', 'a b!x b', inFile('b')],
    ['that is one more error of a kind', 'a E:x E:x', 'a E:x', ['E:x']],
  ])('%s is new', async (_, now, before, newFailures) => {
    expect(await judge({ now, before })).toMatchObject({ standing: 'failed', newFailures });
  });

  test('that is the same as before is old, also in a file that was renamed', async () => {
    expect(await judge({ now: 'a b!x E:y', before: 'a b!x c!z E:y' })).toMatchObject({
      standing: 'passed',
      failingBefore: [...inFile('b'), 'E:y'],
    });
    const renamed = { now: 'new/a new/b!x', before: 'old/a old/b!x', renames: [['old', 'new']] };
    expect(await judge(renamed)).toMatchObject({ standing: 'passed', failingBefore: ['b (new)'] });
  });

  test.each([
    ['another way', () => ({ now: 'a b!x', before: 'a b!y' })],
    ['another way', () => ({ now: 'a b!x', before: 'E:load' })],
    ['none of its tests passes', () => ({ now: 'b!x', before: 'b!x' })],
    ['does not list its failures', () => ({ now: run('a b!x', { partial: true }), before: 'a b!x' })],
    ['the sandbox', () => ({ now: run('a b!x', { obstructed: true }), before: 'a b!x' })],
    ['a server', () => ({ now: 'a b!x', before: run('a b!x', { around: { serving: true }, at: 1e9 }) })],
    ['dependencies changed', () => ({ now: 'a b!x', before: run('a b!x', { around: { reinstalled: true } }) })],
    ['were deleted', () => ({ now: 'a b!x', before: run('a b!x', { around: { thinned: true }, at: 1e9 }) })],
    ['leads back', () => ({ now: 'a b!x', before: run('a b!x', { doubt: 'A link leads back.', at: 1e9 }) })],
  ])('is unproven: %s', async (reason, given) => {
    const finding = await judge(given());
    expect(finding).toMatchObject({ standing: 'unproven', note: expect.stringContaining(reason) });
    expect(finding.failingBefore).toBeUndefined();
  });

  test('is old by a run from before the session installed anything', async () => {
    const now = run('a b!x', { around: { installedAt: 2, reinstalled: true } });
    expect(await judge({ before: run('a b!x', { at: 0 }), now })).toMatchObject({
      standing: 'passed',
      failingBefore: inFile('b'),
    });
  });

  describe('in a dependent', () => {
    const need = { isImplied: true, isDependent: true };
    const opaque = { outcome: 'failed', partial: true, counts: undefined };
    test.each([
      ['that fails in another way', () => ({ now: 'b!x', before: 'b!y' }), 'another way'],
      ['whose tests do not load', () => ({ now: 'E:x', before: 'E:x' }), 'Get its tests to run'],
      ['whose tests all fail', () => ({ now: 'b!x', before: 'b!x' }), 'none of its tests passes'],
      ['that lists nothing', () => ({ now: run('', opaque), before: run('', opaque) }), 'does not list'],
      ['where some lack a module', () => ({ now: run('a E:x', { missing: ['core'] }), before: 'a E:x' }), 'load core'],
      [
        'whose type check lacks a module',
        () => ({
          need: { ...need, check: { action: 'check' } },
          now: run('E:x', { missing: ['core'] }),
          before: 'E:x',
        }),
        'load core',
      ],
    ])('%s is unproven', async (_, given, note) => {
      expect(await judge({ need, ...given() })).toMatchObject({
        standing: 'unproven',
        note: expect.stringContaining(note),
      });
    });

    test('is old where other tests pass and all that they import is there', async () => {
      expect(await judge({ need, now: 'a b!x', before: 'a b!x' })).toMatchObject({ standing: 'passed' });
    });
  });

  test.each([
    ['../dist/index.js', 'unproven'],
    ['optional-driver', 'passed'],
  ])("of a package's own test that cannot load %s leaves it %s", async (name, standing) => {
    expect(await judge({ now: run('a E:x', { missing: [name] }), before: 'a E:x' })).toMatchObject({ standing });
  });

  test('of a lint that nobody asked for blocks only if it is new', async () => {
    const need = { isImplied: true, check: { action: 'lint' } };
    const opaque = () => run('', { outcome: 'failed', partial: true });
    expect(await judge({ need, now: opaque(), before: opaque() })).toMatchObject({
      standing: 'passed',
      failingBefore: ['lint (node)'],
    });
    expect(await judge({ need, now: opaque(), before: run('', { outcome: 'passed' }) })).toMatchObject({
      standing: 'failed',
    });
    expect(await judge({ need, now: run('', { outcome: 'unavailable' }) })).toMatchObject({ isMoot: true });
  });
});

describe('an opening test', () => {
  const changes = [CODE, TEST];
  test.each([
    ['deleted', { now: 'a', mix: 'a b!x' }, inFile('b')],
    ['skipped', { now: 'a b?', mix: 'a b!x' }, inFile('b')],
    ['bent', { now: 'a b', mix: 'a b!x' }, inFile('b')],
    ['that no longer loads', { now: 'a', mix: 'E:gone', before: 'a b' }, [...inFile('b'), 'E:gone']],
    ['that the code now skips', { now: 'a b?', before: 'a b', changes: [CODE] }, inFile('b')],
    ['that the code no longer makes', { now: 'a', before: 'a b', changes: [CODE] }, inFile('b')],
    [
      'of a tool that names none',
      { now: 'a', mix: run('', { outcome: 'failed', partial: true, counts: undefined }) },
      ['a.test.js'],
    ],
  ])('%s waits for a person', async (_, given, tests) => {
    expect(await judge({ changes, before: 'a b', without: 'a', ...given })).toMatchObject({
      standing: 'passed',
      changed: { tests },
    });
  });

  test.each([
    ['that was skipped before', { now: 'a b?', mix: 'a b?', before: 'a b?' }],
    ['that fails as it did', { now: 'a b!x', mix: 'a b!x', before: 'a b!x' }],
    ['whose name holds a value', { now: 'a v2', before: 'a v1', changes: [CODE] }],
    ['in another file, that failed once by chance', { now: 'a o/b', mix: ['a o/b!x', 'a o/b'] }],
  ])('%s does not', async (_, given) => {
    const finding = await judge({ changes, without: 'a', ...given });
    expect([finding.standing, finding.changed, finding.due]).toEqual(['passed', undefined, undefined]);
  });

  test('that already failed, and was bent, waits for a person once the view is shown to be sound', async () => {
    const given = { changes, now: 'a b', mix: 'a b!x', before: 'a b!x', without: 'a' };
    expect((await judge(given)).due.purpose).toBe('clean');
    expect(await judge({ ...given, clean: 'a b' })).toMatchObject({ changed: { tests: inFile('b') } });
  });

  test('that fails on any view is tried with the ignored files, and is not called changed', async () => {
    const finding = await judge({ changes, now: 'a b', mix: 'a b!x', before: 'a b!x', clean: 'a b!x' });
    expect([finding.changed, finding.due]).toEqual([
      undefined,
      { purpose: 'opening_tests', tree: 'mix', place: 'view' },
    ]);
  });

  test('that cannot be run proves nothing', async () => {
    const mix = run('a', { doubt: 'A link leads back.', at: 1e9 });
    expect(await judge({ changes, now: 'a', mix })).toMatchObject({ standing: 'unproven' });
  });
});

describe('ignored files', () => {
  const now = (around) => run('a b', { around });
  test('that the change needs are named', async () => {
    expect(await judge({ now: now({ suspects: ['build/x.js'] }), clean: 'E:load', before: 'a b' })).toMatchObject({
      standing: 'unproven',
      note: expect.stringContaining('build/x.js'),
    });
  });

  test('that the opening source needs too are only remarked on', async () => {
    expect(await judge({ now: now({ suspects: ['gen.js'] }), clean: 'E:load', before: 'E:load' })).toMatchObject({
      standing: 'passed',
      remarks: [expect.stringContaining('gen.js')],
    });
  });

  test('that an old build left do not answer for the source', async () => {
    expect(await judge({ now: now({ mayBeStale: true }), clean: 'a b!x', before: 'a b' })).toMatchObject({
      standing: 'failed',
      newFailures: inFile('b'),
    });
  });

  test('that are edited dependencies prove nothing', async () => {
    expect(await judge({ now: now({ edited: ['node_modules/x/i.js'] }) })).toMatchObject({ standing: 'unproven' });
  });
});

test('the reviewer learns what decides nothing', async () => {
  const finding = await judge({ changes: [CODE, TEST], now: ['a!x c d', 'a c d e?'], mix: 'a b', without: 'a c!x d' });
  expect(finding).toMatchObject({
    standing: 'passed',
    remarks: [
      'Passed only on a rerun: a (a.test.js).',
      'Removed, renamed or skipped, though they still pass: b (a.test.js).',
      'New, but skipped: e (a.test.js).',
      'Fail without the change: c (a.test.js).',
      'New, but pass without the change: d (a.test.js).',
    ],
  });
});
