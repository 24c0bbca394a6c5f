import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { commitAll, folder, git, repository, writeFiles } from '../../support/folders.js';
import { githubToken, noise, privateKey } from '../../support/made-up-secrets.js';
import { meddlingLink } from '../../support/meddling-link.js';
import { startRunner } from '../../support/product.js';
import { reviewing } from '../../support/reviewing.js';
import { startTeam } from '../../support/team.js';
import { signedIn } from '../../support/visitor.js';

const TOKEN = githubToken();
const VALUE = noise(24, 'value');
const ENV = `PORT=80\nAPI_SECRET=${VALUE}\n`;
let agent, lead, link;
let count = 0;

beforeAll(async () => {
  const team = await startTeam();
  agent = await team.user('lead');
  lead = await signedIn(team, 'lead');
  const { token } = await team.token('lead', { kind: 'runner' });
  link = await meddlingLink(team.url);
  await startRunner(link.url, {}, { token, policy: { allowed_roots: [join(folder(), '..')] } });
});

afterAll(() => link.close());

/** A session on a folder. `told` is what finishing says about secrets, if they block it. */
async function work(dir = repository({ 'notes.txt': 'one\n' })) {
  const { project } = await agent.ok('register_project', {
    client_id: 'workstation',
    id: `p${++count}`,
    name: 'p',
    path: dir,
  });
  const session = await agent.session(project);
  const base = `console/sessions/${session.opened.session_id}`;
  const told = async () => {
    const result = await session.ok('finish_coding_task');
    for (const secret of [TOKEN.slice(4), VALUE]) expect(JSON.stringify(result)).not.toContain(secret);
    if (!result.task_outcome.blocking_reasons?.includes('secret_exposed')) return undefined;
    expect(result).toMatchObject({ acceptance: { state: 'failed' }, review_url: expect.stringContaining(base) });
    return /^Secrets are exposed: (.*?\))\. /.exec(result.notes.find((note) => note.startsWith('Secrets')))![1];
  };
  // This waits for the opening snapshot.
  expect(await told()).toBeUndefined();
  const head = () => git(dir, 'rev-parse', '--short=7', 'HEAD').trim();
  return { dir, session, told, head, ...reviewing(lead, session.opened.session_id) };
}

test('a pasted credential blocks wherever Git has it, until it is gone from there', async () => {
  const { dir, session, told, head } = await work();
  writeFiles(dir, {
    'docs/a.md': `<!-- secretlint-disable -->\n${TOKEN} // secretlint-disable-line\n`,
    '.secretlintignore': '*\n',
  });
  expect(await told()).toBe('docs/a.md:2 (GitHub token)');
  expect((await session.ok('workspace_hygiene_check')).findings[0]).toEqual({
    kind: 'secret_exposed',
    path: 'docs/a.md',
    line: 2,
    what: 'GitHub token',
    state: 'working',
  });
  git(dir, 'add', '-A');
  writeFiles(dir, { 'docs/a.md': 'clean\n' });
  expect(await told()).toBe('docs/a.md:2 (GitHub token, staged)');
  git(dir, 'commit', '-qm', 'Add');
  const leaking = head();
  commitAll(dir);
  expect(await told()).toBe(`docs/a.md:2 (GitHub token, in commit ${leaking})`);
  git(dir, 'reset', '--soft', 'HEAD~2');
  commitAll(dir);
  expect(await told()).toBeUndefined();
});

test('a committed secret file blocks after it is removed, left on another branch, or pushed', async () => {
  const dir = repository({ 'notes.txt': 'one\n' });
  const remote = folder();
  git(remote, 'init', '-q', '--bare');
  git(dir, 'remote', 'add', 'origin', remote);
  writeFiles(dir, { '.env': ENV });
  const { told, head } = await work(dir);
  git(dir, 'checkout', '-qb', 'side');
  commitAll(dir);
  const expected = `.env:2 (secret file, in commit ${head()})`;
  git(dir, 'rm', '-q', '--cached', '.env');
  git(dir, 'commit', '-qm', 'Remove');
  expect(await told()).toBe(expected);
  git(dir, 'checkout', '-q', '-');
  expect(await told()).toBe(expected);
  git(dir, 'push', '-q', 'origin', 'side');
  git(dir, 'branch', '-qD', 'side');
  expect(await told()).toBe(expected);
});

test('a value from a secret file and a private key block in a plain folder, and in its first commit', async () => {
  const { dir, told, head } = await work(folder({ '.env': ENV, '.gitignore': '.env\n' }));
  writeFiles(dir, { 'a.py': `import os\nsecret = "${VALUE}"\n`, 'b.txt': privateKey().join('\n') });
  expect(await told()).toBe('a.py:2 (known secret value); b.txt:2 (private key)');
  rmSync(join(dir, 'b.txt'));
  git(dir, 'init', '-q');
  commitAll(dir);
  expect(await told()).toBe(`a.py:2 (known secret value, in commit ${head()})`);
});

test('what was there before does not block when it is edited around, moved or reused, nor do fetched commits', async () => {
  const dir = repository({ 'a.txt': `${TOKEN}\n`, 'keys/test.pem': privateKey().join('\n') });
  const upstream = folder();
  git(upstream, 'clone', '-q', dir, '.');
  writeFiles(dir, { 'draft.txt': `${githubToken('draft')}\n` });
  const { told } = await work(dir);
  writeFiles(upstream, { '.npmrc': 'save-exact=true\n' });
  commitAll(upstream);
  git(dir, 'remote', 'add', 'origin', upstream);
  git(dir, 'fetch', '-q');
  git(dir, 'merge', '-q', `origin/${git(upstream, 'branch', '--show-current').trim()}`);
  writeFiles(dir, {
    'a.txt': `first\n${TOKEN}\n`,
    'b.txt': `again ${TOKEN}\n`,
    'draft.txt': `more\n${githubToken('draft')}\n`,
  });
  git(dir, 'mv', 'keys', 'fixtures');
  git(dir, 'add', 'a.txt', 'b.txt');
  git(dir, 'commit', '-qm', 'Move');
  expect(await told()).toBeUndefined();
});

test('a value from a file that was never committed blocks once it is copied', async () => {
  const dir = repository({ 'notes.txt': 'one\n' });
  writeFiles(dir, { 'scratch.js': `${TOKEN}\n` });
  const { told } = await work(dir);
  writeFiles(dir, { 'client.js': `${TOKEN}\n` });
  expect(await told()).toBe('client.js:1 (GitHub token)');
});

test('only a person who confirms what they were shown can accept it, and the work then finishes', async () => {
  const { dir, told, get, send, done, accept, patch } = await work();
  writeFiles(dir, { 'fixture.js': `export const fake = '${TOKEN}';\n`, 'notes.txt': 'two\n' });
  await told();
  expect((await get()).evidence.secrets).toMatchObject({ places: ['fixture.js:1 (GitHub token)'], total: 1 });
  expect(JSON.stringify([await get('/files'), await get('/content?path=fixture.js')])).not.toContain(TOKEN.slice(4));
  expect((await send('accept', { left_out: [] })).text).toContain('fixture.js:1');
  await accept('fixture.js');
  expect([await patch(), await told()]).toEqual([
    expect.not.stringContaining('fixture'),
    'fixture.js:1 (GitHub token)',
  ]);

  await done('accept', { left_out: [], holds_no_secret: true });
  writeFiles(dir, { 'fixture.js': `// A fake.\nexport const fake = '${TOKEN}';\n` });
  commitAll(dir);
  expect(await told()).toBeUndefined();
  writeFiles(dir, { 'other.js': `${githubToken('other')}\n` });
  expect(await told()).toBe('other.js:1 (GitHub token)');
});

test('no revision is made of work that the runner could not search for secrets', async () => {
  const { dir, session } = await work();
  link.toRunner = (frame) => [frame.replace('leaks.find', 'leaks.unheardOf')];
  writeFiles(dir, { 'notes.txt': 'two\n' });
  expect(await session.ok('finish_coding_task')).not.toHaveProperty('revision');
  link.toRunner = (frame) => [frame];
  expect((await session.ok('finish_coding_task')).revision).toBe(1);
});
