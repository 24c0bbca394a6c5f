import { beforeAll, describe, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { createHash, generateKeyPairSync, randomBytes } from 'node:crypto';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { commitAll, folder, git, repository, writeFiles } from '../../support/folders.js';
import { runFarhand } from '../../support/processes.js';
import { settle } from '../validation/endings.js';
import { PATH, TOOLCHAINS, needing } from '../validation/workbench.js';
import { SUM, workshop } from './workshop.js';

const shop = workshop();

/** Accepted changes to a repository that has a remote. */
async function hosted({ host = 'forge.test', prepare = (_dir: string, _bare: string): unknown => undefined } = {}) {
  const dir = repository({ 'a.md': 'one\n' });
  const remote = shop.forge.host(dir, host);
  prepare(dir, remote.bare);
  const made = await shop.work(dir);
  await made.replace('a.md', 'one', 'two');
  await made.finish();
  await made.accept();
  const push = async (order = {}) =>
    made.deliver({ push_to: (await made.get('/destination')).destination.url, ...order });
  return { ...made, ...remote, dir, push };
}

function program(path: string, script: string) {
  writeFiles('/', { [path]: `#!/bin/sh\n${script}\n` });
  chmodSync(path, 0o755);
}

describe('proven work', () => {
  let dir, remote, made, clone, key;
  const verify = (commit: string, file = key, ...flags: string[]) =>
    runFarhand(['verify', commit, '--key', file, ...flags], {}, clone);
  const fetchAll = () =>
    git(clone, 'fetch', '--quiet', 'origin', '+refs/notes/farhand:refs/notes/farhand', '+accepted:accepted');

  beforeAll(async () => {
    dir = repository(SUM);
    remote = shop.forge.host(dir);
    made = await shop.work(dir);
    await made.replace('sum.js', 'a - b', 'a + b');
    await made.finish({ summary: 'Closes #1, @everyone.\n```\n**Proven**' });
    await settle(made.session);
    await made.accept();
    clone = folder();
    git(clone, 'clone', '--quiet', remote.bare, '.');
    const published = await (await fetch(`${shop.team.url}/.well-known/farhand-statement-key.pem`)).text();
    key = join(folder({ 'farhand.pem': `\ufeff${published.replaceAll('\n', '\r\n')}` }), 'farhand.pem');
  });

  test('becomes one branch and one pull request, however often it is asked for', async () => {
    expect((await made.get()).destination).toEqual({ url: remote.url, base: 'main', unpushed: 0 });
    const order = { message: '--Add\n\nMore', push_to: remote.url };
    const results = [...(await Promise.all([made.deliver(order), made.deliver(order)])), await made.deliver(order)];
    const [request, ...others] = remote.requests();
    const commit = git(remote.bare, 'rev-parse', 'accepted').trim();
    for (const result of results)
      expect(result).toMatchObject({ state: 'done', commit, url: request.url, is_pull_request: true });
    expect([request, others]).toMatchObject([{ head: 'accepted', base: 'main', title: '--Add' }, []]);
    expect(request.body).toContain(
      '````text\nCloses #1, @everyone.\n```\n**Proven**\n````\n\n### Evidence\n\n**Proven.**',
    );
    expect(request.body).toContain('- `test (node)`: passed');
    expect((await made.send('delivery', { ...order, branch: 'second' })).body.error).toContain('already delivered');
    expect(git(remote.bare, 'for-each-ref', '--format=%(refname)')).toBe(
      'refs/heads/accepted\nrefs/heads/main\nrefs/notes/farhand\n',
    );
  });

  test('is verified in another clone, which says what is wrong with any other commit, note or key', async () => {
    git(clone, 'fetch', '--quiet', 'origin', 'accepted:accepted');
    expect(await verify('accepted')).toMatchObject({
      code: 78,
      stderr: expect.stringContaining('statement is missing'),
    });
    fetchAll();
    const { code, stdout } = await verify('accepted');
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/: proven\n {2}accepted by lead at .*\n {2}check test \(node\): passed\n$/),
    ]);

    const stranger = generateKeyPairSync('ed25519').publicKey.export({ type: 'spki', format: 'pem' });
    expect((await verify('accepted', join(folder({ key: stranger }), 'key'))).stderr).toContain('another key');
    git(clone, 'notes', '--ref=farhand', 'copy', 'accepted', 'main');
    expect((await verify('main')).stderr).toContain('tree differs');
    const envelope = JSON.parse(git(clone, 'notes', '--ref=farhand', 'show', 'accepted'));
    const payload = btoa(atob(envelope.payload).replace('"lead"', '"boss"'));
    git(
      clone,
      'notes',
      '--ref=farhand',
      'add',
      '--force',
      '--message',
      JSON.stringify({ ...envelope, payload }),
      'accepted',
    );
    expect((await verify('accepted')).stderr).toContain('altered');
  });

  needing([`test -d ${TOOLCHAINS}/dsse`], "with Sigstore's library", () => {
    test('its statement is a DSSE envelope about its tree', () => {
      const { dsse, crypto } = createRequire(import.meta.url)(join(TOOLCHAINS, 'dsse/node_modules/@sigstore/core'));
      const { payloadType, payload, signatures } = JSON.parse(
        git(remote.bare, 'notes', '--ref=farhand', 'show', 'accepted'),
      );
      const body = Buffer.from(payload, 'base64');
      const publicKey = crypto.createPublicKey(readFileSync(key, 'utf8').slice(1));
      const isSigned = (bytes) =>
        crypto.verify(dsse.preAuthEncoding(payloadType, bytes), publicKey, Buffer.from(signatures[0].sig, 'base64'));
      expect([payloadType, isSigned(body), isSigned(body.subarray(1))]).toEqual([
        'application/vnd.in-toto+json',
        true,
        false,
      ]);
      expect(JSON.parse(body.toString())).toMatchObject({
        _type: 'https://in-toto.io/Statement/v1',
        subject: [{ digest: { gitTree: git(remote.bare, 'rev-parse', 'accepted^{tree}').trim() } }],
      });
    });
  });

  test('a later revision adds a commit to the same request, and is not passed off as proven', async () => {
    const first = git(remote.bare, 'rev-parse', 'accepted');
    remote.addToRequest('\n\nA person wrote this.');
    await made.replace('sum.js', 'a + b', 'b + a');
    await made.finish({ summary: 'Swapped' });
    await made.accept();
    expect((await made.get()).branch).toBe('accepted');
    expect((await made.deliver({ push_to: remote.url })).state).toBe('done');
    expect(git(remote.bare, 'rev-parse', 'accepted^')).toBe(first);
    expect(remote.requests().map(({ body }) => body)).toEqual([
      expect.stringMatching(/^[^@]*Swapped[^]*Not proven[^]*A person wrote this\.$/),
    ]);
    fetchAll();
    expect(await verify('accepted')).toMatchObject({ code: 78, stderr: expect.stringContaining('is not proven') });
    expect([(await verify('accepted', key, '--allow-unproven')).code, (await verify('accepted^')).code]).toEqual([
      0, 0,
    ]);
  });

  needing([`test -x ${TOOLCHAINS}/forge/bin/gh`], 'with the real gh', () => {
    test('its help has every command, flag and field that was used', () => {
      const commands = new Map(shop.forge.calls().map((args) => [args.slice(0, 2).join(' '), args]));
      expect([...commands.keys()].sort()).toEqual(['auth status', 'pr create', 'pr edit', 'pr list']);
      for (const args of commands.values()) {
        const env = { HOME: folder(), GH_NO_UPDATE_NOTIFIER: '1', GH_TELEMETRY: 'false' };
        const help = execFileSync(join(TOOLCHAINS, 'forge/bin/gh'), [...args.slice(0, 2), '--help'], {
          encoding: 'utf8',
          env,
        });
        const fields =
          args
            .find((arg) => arg.startsWith('--json='))
            ?.slice(7)
            .split(',') ?? [];
        for (const flag of args.filter((arg) => arg.startsWith('--')))
          expect(help).toContain(` ${flag.split('=')[0]} `);
        for (const field of fields) expect(help).toMatch(new RegExp(`JSON FIELDS[^]*\\b${field}\\b`));
      }
    });
  });
});

test("on a forge that gh does not serve, the branch is pushed and the person gets the forge's link", async () => {
  const { push, name, bare, get } = await hosted({
    host: 'gitlab.test',
    prepare: (dir) => commitAll(dir, 'Not pushed yet'),
  });
  expect((await get()).destination.unpushed).toBe(1);
  expect(await push({ branch: 'fix/é' })).toMatchObject({
    is_pull_request: false,
    url: `https://gitlab.test/${name}/-/merge_requests/new?merge_request%5Bsource_branch%5D=fix%2F%C3%A9`,
  });
  expect(git(bare, 'show', 'fix/é:a.md')).toBe('two\n');
});

test("no branch of the remote's own is moved, and nothing goes to an address that the person did not see", async () => {
  const { push, bare } = await hosted({ prepare: (_, remote) => git(remote, 'branch', 'release', 'main') });
  expect((await push({ branch: 'release' })).problem).toContain('commits that Farhand did not make');
  expect((await push({ push_to: 'file:///elsewhere' })).problem).toContain('no longer pushes');
  expect(git(bare, 'rev-parse', '--branches')).toBe(git(bare, 'rev-parse', 'main', 'main'));
});

test("a remote's refusal is passed on, and a second try goes on from the commit", async () => {
  const { push, bare, requests } = await hosted();
  program(join(bare, 'hooks/pre-receive'), 'echo Frozen for the release; exit 1');
  const refused = await push();
  expect(refused).toMatchObject({ state: 'stopped', problem: expect.stringContaining('Frozen for the release') });
  program(join(bare, 'hooks/pre-receive'), '! grep -q refs/notes');
  expect(await push()).toMatchObject({
    state: 'done',
    commit: refused.commit,
    caveat: expect.stringContaining('refused the statement'),
  });
  expect(requests()).toHaveLength(1);
});

test('no hook or setting of the repository runs a program, and a remote that a session could write is refused', async () => {
  const mark = join(folder(), 'ran');
  const { push, dir } = await hosted();
  const trap = join(dir, '.git/trap');
  for (const name of ['trap', 'hooks/pre-push', 'hooks/reference-transaction'])
    program(join(dir, '.git', name), `touch ${mark}`);
  for (const name of [
    'remote.origin.receivepack',
    'remote.origin.uploadpack',
    'core.alternateRefsCommand',
    'gpg.program',
  ])
    git(dir, 'config', name, trap);
  git(dir, 'config', 'commit.gpgSign', 'true');
  expect([(await push()).is_pull_request, existsSync(mark)]).toEqual([true, false]);

  git(dir, 'init', '--quiet', '--bare', '.git/inside.git');
  git(dir, 'remote', 'set-url', 'origin', '.git/inside.git');
  expect((await push()).problem).toContain('can write hooks');
});

needing(['git lfs version'], 'with Git LFS', () => {
  test('files are committed as pointers and their contents pushed, even one too large for a snapshot', async () => {
    const env = { ...process.env, PATH, HOME: folder() };
    const withLfs = (cwd: string, ...args: string[]) =>
      execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@a.invalid', ...args], { cwd, env, stdio: 'pipe' });
    const dir = repository({ '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' });
    withLfs(dir, 'lfs', 'install');
    writeFiles(dir, { 'kept.bin': randomBytes(100), 'small.bin': randomBytes(100) });
    withLfs(dir, 'add', '.');
    withLfs(dir, 'commit', '--message', 'Add assets');
    const { bare, url } = shop.forge.host(dir);
    withLfs(dir, 'lfs', 'push', '--all', url);
    const { finish, accept, deliver } = await shop.work(dir);
    const assets = { 'small.bin': randomBytes(200), 'large.bin': randomBytes(2 ** 20 + 1) };
    writeFiles(dir, assets);
    await finish();
    await accept();
    const delivery = await deliver({ push_to: url });
    expect([delivery.problem, delivery.state, delivery.evidence]).toEqual([undefined, 'done', undefined]);

    const clone = folder();
    withLfs(clone, 'clone', '--branch=accepted', url, '.');
    for (const [name, bytes] of Object.entries(assets)) {
      expect(git(bare, 'show', `accepted:${name}`)).toContain(
        `oid sha256:${createHash('sha256').update(bytes).digest('hex')}\n`,
      );
      expect(readFileSync(join(clone, name)).equals(bytes)).toBe(true);
    }
  });
});
