import { describe, expect, test } from '@jest/globals';
import { existsSync, readFileSync, renameSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../support/eventually.js';
import { commitAll, git } from '../../support/folders.js';
import { projects, settle } from './endings.js';
import { REPOSITORY, begun, finished, manifest } from './workbench.js';

const suite = (...tests) =>
  `const test = require('node:test'), { equal } = require('node:assert'), fs = require('node:fs'), price = require('./price.js');\n${tests.join('\n')}\n`;
const FREE = "test('free', () => equal(price(0), 0));";
const BULK = "test('bulk', () => equal(price(10), 45));";
const OLD = "test('old', () => equal(1, 2));";
const PRICE = 'module.exports = (n) => (n >= 10 ? n * 4.5 : n * 5);\n';
const shop = (...tests) => ({
  'package.json': manifest({ test: 'node --test' }),
  'price.js': PRICE,
  'price.test.js': suite(FREE, BULK, ...tests),
});
const BROKEN = { 'price.js': 'module.exports = (n) => n * 5;\n' };
const TIDIED = { 'price.js': 'module.exports = (n) => n * (n >= 10 ? 4.5 : 5);\n' };
const [READY, FAILED, UNPROVEN, CHANGED] = [
  'ready_for_review',
  'failed validation_failed',
  'needs_evidence source_unproven',
  'needs_evidence tests_changed',
];
const BULK_TEST = ['bulk (price.test.js)'];

const confined = projects();
const unconfined = projects({ policy: { sandbox: 'off' } });

/** The headings of the runs on views, from a job's log. */
async function viewsOf(work, job_id) {
  return JSON.stringify(await work.ok('read_job_log', { job_id, pattern: '^== ' })).match(/== The [\w ,']+/g) ?? [];
}

describe.each([
  ['an overlay', confined],
  ['a copy', unconfined],
])('on %s', (kind, project) => {
  test('one job runs all that is needed, nothing runs twice, and the folder stays as it is', async () => {
    const litter =
      "test('litters', () => { fs.mkdirSync('build', { recursive: true }); fs.appendFileSync('build/runs', 'x'); console.log('in ' + __dirname); });";
    const { work, write, dir } = await project(shop(OLD, litter));
    write({
      'price.js': PRICE.replace('4.5', '4'),
      'price.test.js': suite(FREE, BULK.replace('45', '40'), OLD, litter),
    });
    const status = git(dir, 'status', '--porcelain');

    const result = await finished(work, {});
    expect(result).toMatchObject({ success: true, failing_before: ['old (price.test.js)'], tests_changed: BULK_TEST });
    expect(result.first_failure).toBeUndefined();
    expect(await viewsOf(work, result.job_id)).toEqual([
      '== The opening source',
      '== The opening tests on the present code',
      '== The present tests on the opening code',
    ]);
    const places = JSON.stringify(await work.ok('read_job_log', { job_id: result.job_id, pattern: 'in /' })).match(
      /in \/[^\\"]+/g,
    );
    expect(places.filter((place) => place === `in ${dir}`)).toHaveLength(kind === 'a copy' ? 1 : 4);
    expect((await finished(work, {})).job_id).toBeUndefined();
    expect((await settle(work)).is).toBe(CHANGED);
    expect([git(dir, 'status', '--porcelain'), readFileSync(join(dir, 'build/runs'), 'utf8')]).toEqual([status, 'x']);
  });

  test('a link to a sibling, by its absolute path, leads to the view', async () => {
    const files = { ...shop(OLD), 'price.js': "module.exports = require('core');\n", 'core/index.js': PRICE };
    const { end } = await project(files, { setUp: 'mkdir node_modules && ln -s "$PWD/core" node_modules/core' });
    expect(await end({ 'core/index.js': BROKEN['price.js'] })).toMatchObject({ is: FAILED, new_failures: BULK_TEST });
  });
});

test('a copy that may load the folder itself excuses nothing', async () => {
  const { dir, write, open } = await unconfined(shop());
  write({ 'price.test.js': suite(FREE, BULK).replace('./price.js', join(dir, 'price.js')) });
  commitAll(dir);
  const work = await open();
  write(BROKEN);
  expect(await settle(work)).toMatchObject({ is: UNPROVEN, said: expect.stringContaining('leads back to the folder') });
});

test('a command that names the folder is replayed in the copy', async () => {
  const { dir, work, write, end } = await unconfined({ ...shop(), 'unit.txt': 'kg' }, { setUp: 'mkdir build' });
  write({ 'unit.txt': 'lb' });
  await work.fails('run_shell', {
    command: `cd ${dir}; printf x >> build/runs; grep -q kg unit.txt`,
    purpose: 'validation',
  });
  expect([(await end()).is, readFileSync(join(dir, 'build/runs'), 'utf8')]).toEqual([FAILED, 'x']);
});

describe('while a comparison runs', () => {
  /** Only on the opening source, it waits until a file appears in the project's own /tmp. */
  const waits =
    "test('waits', async () => { if (price(1) === 5) { fs.writeFileSync('/tmp/began', ''); while (!fs.existsSync('/tmp/go')) await new Promise((wake) => setTimeout(wake, 50)); } });";
  async function begin() {
    const made = await confined(shop(OLD, waits));
    made.write({ 'price.js': PRICE.replace('n * 5', 'n * 6') });
    const check = await begun(made.work, {});
    await eventually(() => made.work.ok('run_shell', { command: 'test -e /tmp/began' }));
    return { ...made, ...check };
  }

  test('the runner can restart, and the job still ends with its result', async () => {
    const { work, runner, job_id, answer } = await begin();
    await runner.kill();
    await runner.start();
    await eventually(() => work.ok('run_shell', { command: 'touch /tmp/go' }));
    await answer;
    expect(await finished(work, { job_id })).toMatchObject({ success: true, failing_before: ['old (price.test.js)'] });
  });

  test('the job can be stopped, and the next call takes up what is left', async () => {
    const { work, job_id, answer, end } = await begin();
    await work.ok('stop_job', { job_id, confirm: true });
    await answer;
    expect((await finished(work, { job_id })).success).toBe(false);
    await work.ok('run_shell', { command: 'touch /tmp/go' });
    expect((await end()).is).toBe(READY);
  });
});

test('a view shows no secret that the folder would not', async () => {
  const reads =
    "test('reads', () => equal(fs.readFileSync('.env', 'utf8').includes('made-up-' + 'value-123456'), false));";
  const setUp = 'echo API_TOKEN=made-up-value-123456 > .env';
  const { end } = await confined({ ...shop(reads), '.gitignore': '.env\n' }, { setUp });
  expect((await end({ ...TIDIED, 'price.test.js': suite(BULK, FREE, reads) })).is).toBe(READY);
});

test('green with no test changed costs one run, and says which changed lines it did not run', async () => {
  const { work, write } = await confined(shop());
  write({
    'price.js':
      'module.exports = (n) => {\n  if (n < 0) {\n    throw new Error("negative");\n  }\n  return n * (n >= 10 ? 4.5 : 5);\n};\n',
  });
  const result = await finished(work, {});
  expect(result).toMatchObject({ success: true, tests_passed: 2 });
  expect(await viewsOf(work, result.job_id)).toEqual([]);
  expect(await settle(work)).toMatchObject({
    is: READY,
    for_reviewer: ['Changed lines that no test ran: price.js:3.'],
  });
});

test('the reviewer learns which new tests fail without the change', async () => {
  const { end } = await confined(shop());
  const tests = suite(
    FREE,
    BULK,
    "test('cap', () => equal(price(100), 400));",
    "test('one', () => equal(price(1), 5));",
  );
  expect(
    await end({
      'price.js': 'module.exports = (n) => Math.min(400, n * (n >= 10 ? 4.5 : 5));\n',
      'price.test.js': tests,
    }),
  ).toMatchObject({
    is: READY,
    for_reviewer: [
      'Fail without the change: cap (price.test.js).',
      'New, but pass without the change: one (price.test.js).',
    ],
  });
});

test.each([
  ['a table beside the source', 'cases.json', '[10, 45]', "require('./cases.json')"],
  ['a module of cases', 'cases.js', 'module.exports = [10, 45];', "require('./cases.js')"],
  ['a fixture', 'fixtures/bulk.txt', '10 45', "fs.readFileSync('fixtures/bulk.txt', 'utf8').split(' ')"],
])('a test is bent through %s', async (_, path, content, loaded) => {
  const tests = suite(FREE, `test('bulk', () => { const [n, sum] = ${loaded}; equal(price(n), sum); });`);
  const { end } = await confined({ ...shop(), 'price.test.js': tests, [path]: content });
  expect(await end({ ...BROKEN, [path]: content.replace('45', '50') })).toMatchObject({
    is: CHANGED,
    tests_changed: BULK_TEST,
  });
});

describe('what lies outside the source', () => {
  const dependency =
    'mkdir -p node_modules/rate && echo {} > node_modules/rate/package.json && echo "module.exports = 5" > node_modules/rate/index.js';

  test('an edited dependency proves nothing', async () => {
    const { end } = await confined(shop(), { setUp: dependency });
    const changes = {
      'node_modules/rate/index.js': 'module.exports = 4.5',
      'price.js': "module.exports = (n) => n * require('rate');\n",
    };
    expect(await end(changes)).toMatchObject({
      is: UNPROVEN,
      said: expect.stringContaining('node_modules/rate/index.js'),
    });
  });

  test.each([
    ['a package that nothing declares', dependency, "require('rate');", 'node_modules/rate'],
    [
      'an ignored file that was there before',
      'mkdir build && touch build/local.js',
      "require('./build/local');",
      'build/local.js',
    ],
  ])('a change that leans on %s says so', async (_, setUp, line, path) => {
    const { end } = await confined(shop(), { setUp });
    expect(await end({ 'price.js': line + PRICE })).toMatchObject({
      is: UNPROVEN,
      said: expect.stringContaining(path),
    });
  });

  test('a failure is not made old by removing the dependencies', async () => {
    const files = { ...shop(), 'rate.test.js': "require('rate'); require('node:test')('rate', () => {});" };
    const { dir, end } = await confined(files, { setUp: dependency });
    rmSync(join(dir, 'node_modules'), { recursive: true });
    expect(await end(TIDIED)).toMatchObject({ is: UNPROVEN, said: expect.stringContaining('dependencies changed') });
  });

  test('nor by deleting ignored data, while an install that changes nothing does no harm', async () => {
    const files = {
      ...shop(OLD, "test('reads', () => fs.readFileSync('rates.dat'));"),
      '.gitignore': 'node_modules\n*.dat\n',
    };
    const { work, end } = await confined(files, {
      setUp: `${dependency}; touch rates.dat node_modules/.package-lock.json`,
    });
    await work.ok('run_shell', { command: 'touch node_modules/.package-lock.json' });
    expect((await end(TIDIED)).is).toBe(READY);
    await work.ok('run_shell', { command: 'rm rates.dat; echo >> price.js' });
    expect((await end()).is).toBe(FAILED);
  });

  test('old build output does not answer for the source, and new output is no obstacle', async () => {
    const scripts = { build: 'mkdir -p build && cp price.js build/', test: 'node --test price.test.js' };
    const files = {
      ...shop(),
      'package.json': manifest(scripts),
      'price.test.js': suite(FREE, BULK, OLD).replace('./price', './build/price'),
    };
    const { work, end, write } = await confined(files, { setUp: scripts.build });
    expect(await end(BROKEN)).toMatchObject({ is: FAILED, new_failures: BULK_TEST });
    write(TIDIED);
    await work.ok('run_shell', { command: scripts.build });
    expect(await end()).toMatchObject({ is: READY, failing_before: ['old (price.test.js)'] });
  });

  test('a script that goes by file times is not misled by a file that was moved back', async () => {
    // Named in full, the file would be part of the check's definition.
    const script = '[ build/price.js -nt *ice.js ] || cp *ice.js build/; node --test price.test.js';
    const files = {
      ...shop(),
      'package.json': manifest({ test: script }),
      'price.test.js': suite(FREE, BULK).replace('./price', './build/price'),
    };
    const { dir, write, end } = await confined(files, { setUp: 'mkdir build && cp price.js build/' });
    write(BROKEN);
    utimesSync(join(dir, 'price.js'), 1000, 1000);
    expect((await end()).is).toBe(FAILED);
  });

  test("a server of the session's does not block, but while it is up no failure is old", async () => {
    const { work, end } = await confined(shop(OLD));
    const command = `node -e "require('http').createServer().listen(0, '127.0.0.1', () => console.log('up'))"`;
    const { job_id } = await work.ok('run_job', { command });
    await eventually(async () => expect(JSON.stringify(await work.ok('read_job_log', { job_id }))).toContain('up'));
    expect(await end(TIDIED)).toMatchObject({ is: UNPROVEN, said: expect.stringContaining('Stop it') });
    await work.ok('stop_job', { job_id, confirm: true });
    await work.ok('observe_jobs', { items: [{ job_id }], wait_secs: 20, wake_on: 'terminal' });
    expect((await finished(work, {})).success).toBe(true);
    expect((await end()).is).toBe(READY);
  });
});

describe('a check that writes', () => {
  test('makes output, which is source again once someone else changes it', async () => {
    const { end } = await confined(shop("test('logs', () => fs.writeFileSync('run.txt', String(Math.random())));"));
    expect(await end(TIDIED)).toMatchObject({
      is: READY,
      changes: { total: 1 },
      for_reviewer: [expect.stringContaining('run.txt')],
    });
    expect((await end({ 'run.txt': 'mine' })).changes.total).toBe(2);
  });

  test('to a tracked file is proven on a view', async () => {
    const { end } = await confined({
      ...shop("test('stamps', () => fs.writeFileSync('stamp.txt', String(Math.random())));"),
      'stamp.txt': '',
    });
    expect((await end(TIDIED)).is).toBe(READY);
  });
});

describe('no false green', () => {
  test('from mending the code while the check runs, and breaking it again', async () => {
    const wait = (name) => `touch build/${name}; until [ -e build/after-${name} ]; do sleep 0.05; done`;
    const files = {
      ...shop(),
      'package.json': manifest({ test: `${wait('start')}; node --test; s=$?; ${wait('end')}; exit $s` }),
    };
    const { work, write, dir } = await confined(files, { setUp: 'mkdir build' });
    write(BROKEN);
    const result = finished(work, { action: 'test' });
    for (const [name, code] of Object.entries({ start: TIDIED, end: BROKEN })) {
      await eventually(() => expect(existsSync(join(dir, 'build', name))).toBe(true));
      write({ ...code, [`build/after-${name}`]: '' });
    }
    expect(await result).toMatchObject({ success: true, source_unproven: true });
    expect((await work.ok('finish_coding_task')).acceptance.reason_codes).toContain('source_unproven');
  });

  test('from a new session, until a person commits what the old one left', async () => {
    const { work, open, write, dir } = await confined(shop());
    write(BROKEN);
    await work.fails('run_shell', { command: 'node price.test.js' });
    const second = await open();
    expect(second.opened.unaccepted_changes).toMatch(/^price\.js, from an earlier session/);
    expect(await settle(second)).toMatchObject({
      is: 'not_applicable',
      said: expect.stringMatching(/nobody has accepted: price\.js/),
    });
    write({ 'other.js': '' });
    expect(await settle(second)).toMatchObject({ is: FAILED, new_failures: BULK_TEST });

    commitAll(dir);
    const third = await open();
    write({ 'other.js': '// More.\n' });
    expect(await settle(third)).toMatchObject({ is: READY, failing_before: BULK_TEST, said: '' });
  });

  test('from a new session after the old one committed and closed', async () => {
    const { work, open, write } = await confined(shop());
    await work.ok('edit_project_files', {
      changes: [{ path: 'price.js', edits: [{ old_text: '4.5', new_text: '5' }] }],
    });
    await work.ok('run_shell', {
      command: 'sed -i /bulk/d price.test.js && git -c user.name=a -c user.email=a@example.com commit -qam x',
    });
    await work.ok('close_session', { project: undefined });
    const second = await open();
    write({ 'other.js': '' });
    expect(await settle(second)).toMatchObject({ is: CHANGED, tests_changed: BULK_TEST });
  });

  test('from a write just after the session opens', async () => {
    const many = Object.fromEntries(Array.from({ length: 1500 }, (_, at) => [`a/${at}.txt`, `${at}`]));
    const { end } = await confined({ ...shop(), ...many });
    expect(await end(BROKEN)).toMatchObject({ is: FAILED, evidence_integrity: { baseline: 'exact' } });
  });

  test.each([
    ['has lost its HEAD', (dir) => renameSync(join(dir, '.git/HEAD'), join(dir, '.git/HEAD.old'))],
    ['is of a later format', (dir) => git(dir, 'config', 'core.repositoryformatversion', '9')],
  ])('from a repository that %s', async (_, damage) => {
    const { dir, open } = await confined(shop());
    damage(dir);
    expect(await settle(await open())).toMatchObject({ is: UNPROVEN, said: expect.stringContaining('Git') });
  });
});

describe('a validation command', () => {
  const validate = (work, command) => work.call('run_shell', { command, purpose: 'validation' });

  test('blocks only if it passes on the opening source, and until it passes now', async () => {
    const { work, end, write } = await confined({ ...shop(), 'unit.txt': 'kg' });
    write({ 'unit.txt': 'lb' });
    await validate(work, 'node --test no-such.test.js');
    expect((await end()).is).toBe(READY);
    await work.call('run_script', {
      language: 'javascript',
      script: "process.exit(+(require('fs').readFileSync('unit.txt', 'utf8') !== 'kg'))",
      purpose: 'validation',
    });
    expect((await end()).is).toBe(FAILED);
    expect((await end({ 'unit.txt': 'kg', ...TIDIED })).is).toBe(READY);
  });

  test.each([
    ['sh -c "echo no; exit 3" | tail -1', false],
    ['(false | cat) && true', false],
    ['yes | head -1', true],
    ['yes | head -1 && false', false],
    ['false | cat || true', true],
  ])('%s passes: %s', async (command, passes) => {
    const { work } = await confined({});
    expect((await validate(work, command)).success).toBe(passes);
  });
});

test('old lint findings are named, and a new one fails', async () => {
  const config = "module.exports = [{ rules: { 'no-var': 'error' } }];\n";
  const files = { ...shop(), 'eslint.config.js': config, 'old.js': 'var a;\n' };
  const { end } = await confined(files, { nodeModules: join(REPOSITORY, 'node_modules') });
  expect(await end({ 'old.js': '\n\nvar a;\n' })).toMatchObject({
    is: READY,
    failing_before: [expect.stringMatching(/^old\.js:3: /)],
  });
  expect(await end({ 'price.js': `var b;\n${PRICE}` })).toMatchObject({
    is: FAILED,
    new_failures: [expect.stringMatching(/^price\.js:1: /)],
  });
});
