import { describe, expect, test } from '@jest/globals';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from '../../support/folders.js';
import { EXTRAS, OURS, nodePackage } from './node-driver.js';
import { TOOLCHAINS, manifest, needing } from './workbench.js';

const LIB = `// Adds.
function add(a, b) {
  if (a < 0) {
    // Not tried.
    throw new Error('negative');
  }

  return a + b;
}
EXPORT { add };
`;
const UNLOADED = '/* Nothing\n loads this. */\nconst a = {\n  b: 1,\n};\n';
const ASSERT = `const same = require('node:assert').deepStrictEqual;`;
const EXPECT = 'const same = (a, b) => expect(a).toEqual(b);';
const MEASURE = { measure: ['src/lib.js', 'src/unloaded.js', 'notes.md'] };

interface Runner {
  /** With flags that would stop it early or skip tests. */
  script: string;
  header: string;
  isolated: boolean;
  files?: Record<string, string>;
  nodeModules?: string;
  isModule?: boolean;
  exit?: string;
}

function runnerSuite({ script, header, isolated, files, nodeModules, isModule, exit = 'process.exit(0)' }: Runner) {
  const load = isModule ? `import { add } from '../src/lib.js';` : `const { add } = require('../src/lib.js');`;
  const base = {
    'package.json': manifest({ test: script }, { type: isModule ? 'module' : 'commonjs' }),
    'src/lib.js': LIB.replace('EXPORT', isModule ? 'export' : 'module.exports ='),
    'src/unloaded.js': UNLOADED,
    'test/b.test.js': `${header}\nit('other', () => {});`,
    ...files,
  };
  // The values differ only far down a long diff.
  const tests = (padding: string, last: number) => `${header} ${load}${padding}
    const list = (last) => [...Array.from({ length: 14 }, (_, n) => ({ n: n + Math.sign(last) })), last];
    describe('sums', () => {
      describe('a <b> & c', () => { it('stays', () => same(add(1, 1), 3)); });
      it('varies', () => same(list(0), list(${last})));
      it('works', () => {});
      it.skip('later', () => {});
    });`;

  test('names every test, signs failures by what they say, and finds the lines that did not run', async () => {
    const { root, run } = nodePackage({ ...base, 'test/a.test.js': tests('', 77) }, nodeModules);
    const first = await run({ step: MEASURE });
    expect(first.named).toEqual([
      'failed test/a.test.js: sums > a <b> & c > stays',
      'failed test/a.test.js: sums > varies',
      'passed test/a.test.js: sums > works',
      'passed test/b.test.js: other',
      'skipped test/a.test.js: sums > later',
    ]);
    expect(first).toMatchObject({ outcome: 'failed', errors: [], isolated });
    expect(first.partial).toBeUndefined();
    expect(first.failedTests).toMatchObject([{ kind: 'assertion' }, { kind: 'assertion' }]);
    expect(first.unrun).toEqual({ 'src/lib.js': [5], 'src/unloaded.js': [3, 4] });
    expect(readdirSync(join(first.scratch, 'step-0')).join()).not.toMatch(/v8|coverage/);
    expect(existsSync(join(root, 'coverage'))).toBe(false);

    writeFiles(root, { 'test/a.test.js': tests('\n\n// Moved.\n', 78) });
    const second = await run();
    expect(second.signature('sums > a <b> & c > stays')).toBe(first.signature('sums > a <b> & c > stays'));
    expect(second.signature('sums > varies')).not.toBe(first.signature('sums > varies'));
    expect(second.unrun).toBeUndefined();
  });

  test('fails a file that ends with exit code 0 inside a test', async () => {
    const early = `${header} it('quits', () => { ${exit}; }); it('fails', () => same(1, 2));`;
    const result = await nodePackage({ ...base, 'test/a.test.js': early }, nodeModules).run();
    expect(result.outcome).toBe('failed');
    expect(result.errors).toContainEqual(expect.objectContaining({ path: 'test/a.test.js', code: 'early_exit' }));
  });
}

const NODE_HEADER = `const { describe, it, after } = require('node:test'); ${ASSERT}`;
const nodeAt = (version: number) => `"${join(TOOLCHAINS, `node-${version}`, 'bin', 'node')}"`;

for (const node of ['node', nodeAt(22), nodeAt(24)]) {
  needing([`${node} -v`], `${/node-\d+/.exec(node)?.[0] ?? 'node'} --test`, () => {
    runnerSuite({ script: `${node} --test`, header: NODE_HEADER, isolated: true });

    test('tells an early end from a forced one and from a plain script', async () => {
      const { run } = nodePackage({
        'package.json': manifest({ test: `${node} --test --test-force-exit` }),
        'quits.js': 'process.exit(0);',
        'child.js': 'process.exit(0);',
        'loads.test.mjs': `import './quits.js'; import { test } from 'node:test'; test('x', () => { throw 1; });`,
        'plain-cut.test.js': `require('./quits.js'); throw 1;`,
        'plain.test.js': `require('node:assert').ok(true); process.exit(0);`,
        'forced.test.mjs': `import { test } from 'node:test'; import { fork } from 'node:child_process';
          test('hangs on', (t, done) => { setInterval(() => {}, 1000); fork('child.js').on('exit', done); });`,
      });
      const { errors, named, problem } = await run();
      expect(errors.map(({ path }) => path).sort()).toEqual(['loads.test.mjs', 'plain-cut.test.js']);
      expect([named, problem]).toEqual([['passed forced.test.mjs: hangs on'], undefined]);
    });
  });
}

describe('Jest', () => {
  const jest = {
    script: 'jest -i --bail 1 --onlyChanged --changedSince=main',
    files: {
      'jest.config.js': 'module.exports = { bail: 1, transform: {}, coverageThreshold: { global: { lines: 100 } } };',
    },
  };
  runnerSuite({ ...jest, header: EXPECT, isolated: true, nodeModules: OURS });

  test('holds a threshold only against a project that asks for coverage itself', async () => {
    const { run, root } = nodePackage(
      {
        ...jest.files,
        // This also drops the preload, which the shim brings back.
        'package.json': manifest({ test: 'NODE_OPTIONS=--no-warnings jest' }),
        'src/lib.js': LIB.replace('EXPORT', 'module.exports ='),
        'a.test.js': `it('adds', () => require('./src/lib.js').add(1, 1) && undefined);`,
      },
      OURS,
    );
    expect(await run({ step: MEASURE })).toMatchObject({ outcome: 'passed', unrun: { 'src/lib.js': [5] } });
    writeFiles(root, {
      'jest.config.js': jest.files['jest.config.js'].replace('transform: {}', 'collectCoverage: true'),
    });
    expect(await run({ step: MEASURE })).toMatchObject({ outcome: 'failed', unrun: { 'src/lib.js': [5] } });
  });
});

const COVERING = join(TOOLCHAINS, 'vitest-coverage', 'node_modules');
needing([`test -x "${COVERING}/.bin/vitest"`], 'Vitest', () => {
  const header = `import { beforeAll, describe, expect, it } from 'vitest'; ${EXPECT}`;
  const config = (settings: string) => ({ 'vitest.config.js': `export default { test: { ${settings} } };` });
  runnerSuite({
    ...{ script: 'vitest --changed HEAD --bail 1', header, isolated: true, nodeModules: COVERING, isModule: true },
    files: config('bail: 1, coverage: { thresholds: { lines: 100 } }'),
    exit: 'process.reallyExit(0)',
  });

  test('names a failed hook, writes no snapshot, and measures nothing without a provider', async () => {
    const files = {
      'package.json': manifest({ test: 'vitest -u' }, { type: 'module' }),
      ...config('isolate: false, update: true'),
      'src/unloaded.js': UNLOADED,
      'a.test.js': `${header} it('snaps', () => expect(1).toMatchSnapshot());
        describe('db', () => { beforeAll(() => { throw new Error('no db'); }); it('reads', () => {}); });`,
    };
    const { run, root } = nodePackage(files, EXTRAS);
    const { named, errors, isolated, unrun } = await run({ step: MEASURE });
    expect(named).toEqual(['failed a.test.js: snaps', 'skipped a.test.js: db > reads']);
    expect(errors).toMatchObject([{ path: 'a.test.js', message: 'db: Error: no db' }]);
    expect([isolated, unrun, existsSync(join(root, '__snapshots__'))]).toEqual([false, undefined, false]);
  });

  test('does not hold a threshold against a run that only Farhand measures', async () => {
    const files = {
      'package.json': manifest({ test: 'vitest' }, { type: 'module' }),
      ...config('coverage: { thresholds: { lines: 100 } }'),
      'src/unloaded.js': UNLOADED,
      'a.test.js': `${header} it('passes', () => {});`,
    };
    const result = await nodePackage(files, COVERING).run({ step: MEASURE });
    expect(result).toMatchObject({ outcome: 'passed', unrun: { 'src/unloaded.js': [3, 4] } });
  });
});

/** For the runners whose files share a process. */
function sharedProcessSuite(script: string, files: Record<string, string>, nodeModules?: string) {
  const project = (more: Record<string, string>) =>
    nodePackage({ 'package.json': manifest(script ? { test: script } : {}), ...files, ...more }, nodeModules);

  test('filters by text and by file, and takes no tests for a gap', async () => {
    const { run } = project({
      'test/a.test.js': `it('adds (a+b)', () => {}); it('adds aab', () => {});`,
      'test/b.test.js': `it('adds (a+b) too', () => {});`,
    });
    const { named } = await run({ filter: '(a+b)', targets: ['test/a.test.js'] });
    expect(named.filter((line) => line.startsWith('passed'))).toEqual(['passed test/a.test.js: adds (a+b)']);
    expect(await run({ filter: 'nothing' })).toMatchObject({ outcome: 'zero_tests' });
  });

  test.each([
    ['does not parse', 'const = ;', /SyntaxError|Expected identifier|must be initialized/],
    ['exits as it loads', 'process.exit(0);', /ended before/],
  ])('names a file that %s', async (_, text, message) => {
    const result = await project({ 'test/a.test.js': `it('a', () => {});`, 'test/b.test.js': text }).run();
    expect(result.outcome).toBe('failed');
    expect(result.errors).toContainEqual(
      expect.objectContaining({ path: 'test/b.test.js', message: expect.stringMatching(message) }),
    );
  });
}

needing([`test -x "${EXTRAS}/.bin/mocha"`], 'Mocha', () => {
  const files = { '.mocharc.json': '{"bail":true,"spec":"test/*.js","reporter":"json"}' };
  runnerSuite({ script: 'mocha -b -R dot', header: ASSERT, isolated: false, files, nodeModules: EXTRAS });
  // An option for Node makes Mocha start again.
  sharedProcessSuite('mocha --no-warnings', files, EXTRAS);
  describe('in parallel', () => {
    const script = 'mocha --parallel --jobs 2';
    runnerSuite({ script, header: ASSERT, isolated: false, files, nodeModules: EXTRAS });
  });

  test('names a failed hook, keeps a readable log, and takes no files for a gap', async () => {
    const hooked = `it('adds', () => {}); describe('db', () => { before(() => { throw new Error('no db'); }); it('reads', () => {}); });`;
    const empty = { 'package.json': manifest({ test: 'mocha' }), ...files };
    const { errors, log } = await nodePackage({ ...empty, 'test/a.js': hooked }, EXTRAS).run();
    expect(errors).toMatchObject([{ path: 'test/a.js', message: 'db > "before all" hook: Error: no db' }]);
    expect(log).toContain('✔ adds');
    expect(await nodePackage(empty, EXTRAS).run()).toMatchObject({ outcome: 'zero_tests' });
  });
});

needing(['bun -v'], 'Bun', () => {
  const files = { 'bun.lock': '' };
  const header = `import { describe, expect, it } from 'bun:test'; ${EXPECT}`;
  runnerSuite({ script: 'bun test --bail 1 --dots', header, isolated: false, files, isModule: true });
  sharedProcessSuite('', files);

  test('takes no files for a gap, when npm runs it too', async () => {
    const result = await nodePackage({ 'package.json': manifest({ test: 'bun test' }) }).run();
    expect(result).toMatchObject({ command: 'npm run test', outcome: 'zero_tests' });
  });
});

describe('a plain script', () => {
  const files = {
    'package.json': manifest({ test: 'node test.js' }),
    'src/lib.js': `\ufeff${LIB.replace('EXPORT', 'module.exports =').replaceAll('\n', '\r\n')}`,
    'src/unloaded.js': UNLOADED,
    'test.js': `require('./src/lib.js').add(1, 1); process.exit(0);`,
  };

  test('is measured, and may end itself', async () => {
    const { outcome, unrun } = await nodePackage(files).run({ step: MEASURE });
    expect([outcome, unrun]).toEqual(['passed', { 'src/lib.js': [5], 'src/unloaded.js': [3, 4] }]);
  });

  test('fails when the code under test ends it', async () => {
    const result = await nodePackage({ ...files, 'src/lib.js': 'process.exit(0);' }).run();
    expect(result).toMatchObject({ outcome: 'failed', errors: [{ path: 'test.js', code: 'early_exit' }] });
  });

  test('leaves out a file that a killed process or a build may have run', async () => {
    const killing = {
      'test.js': `const child = require('child_process').fork('server.js').on('message', () => child.kill());`,
      'server.js': `process.send('up'); setInterval(() => {}, 1000);`,
    };
    const built = { 'test.js': `require('./dist/all.js');`, 'dist/all.js': '1;' };
    for (const more of [killing, built])
      expect((await nodePackage({ ...files, ...more }).run({ step: MEASURE })).unrun).toBeUndefined();
  });
});

describe('TypeScript', () => {
  const lib = `interface A {\n  a: number;\n}\nexport function used(a: A): number {\n  if (a.a < 0)\n    return 0;\n  return 1;\n}\n`;
  const files = {
    'src/lib.ts': lib,
    'src/idle.ts': `import type { B } from './b.js';\nexport type C = B;\nexport interface D {\n  d: 1;\n}\nexport const c = 1;\n`,
  };
  const step = { measure: Object.keys(files) };
  const unrun = { 'src/lib.ts': [6], 'src/idle.ts': [6] };
  const testing = (path: string) =>
    `import { test } from 'node:test'; import { used } from '${path}'; test('a', () => void used({ a: 1 }));`;

  test('is measured through source maps', async () => {
    const script = 'esbuild src/lib.ts --sourcemap --outdir=dist && node --test';
    const built = {
      'package.json': manifest({ test: script }, { type: 'module' }),
      'a.test.js': testing('./dist/lib.js'),
    };
    expect((await nodePackage({ ...files, ...built }, OURS).run({ step })).unrun).toEqual(unrun);
  });

  needing([`${nodeAt(24)} -v`], 'whose types Node strips', () => {
    test('is measured as it is', async () => {
      const stripped = {
        'package.json': manifest({ test: `${nodeAt(24)} --test` }, { type: 'module' }),
        'a.test.ts': testing('./src/lib.ts'),
      };
      expect((await nodePackage({ ...files, ...stripped }).run({ step })).unrun).toEqual(unrun);
    });
  });
});
