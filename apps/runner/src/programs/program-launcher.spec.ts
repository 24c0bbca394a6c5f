import { afterAll, expect, it } from '@jest/globals';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { resolveConfig } from '../config/load-config.js';
import { RunnerSettings } from '../config/runner-settings.js';
import { loadProjects } from '../projects/project-loader.js';
import { KnownSecrets } from '../secrets/known-secrets.js';
import { Grants } from './grants.js';
import { ProjectMasks } from './masks/project-masks.js';
import { ProgramLauncher } from './program-launcher.js';
import { Sandboxes } from './sandbox/sandboxes.js';
import { settleConfinement } from './sandbox/settle-confinement.js';

const KEY = 'made-up-runner-key';
const dir = realpathSync(mkdtempSync(join(tmpdir(), 'farhand-test-')));
afterAll(() => rmSync(dir, { recursive: true }));

async function prepare(kind, { policy = {}, profile = undefined } = {}) {
  const root = mkdtempSync(join(dir, 'project-'));
  const settings = RunnerSettings.parse({
    server_url: 'https://farhand.example.com',
    client_id: 'box',
    token: KEY,
    projects: [{ id: 'shop', path: root, shell_profile: profile }],
    policy: { sandbox: 'off', ...policy },
    shell: {
      default_profile: 'usual',
      profiles: { usual: { env: { CHOSEN: 'usual' } }, other: { env: { CHOSEN: 'other' } } },
    },
  });
  const [dataDir, worktreesDir, skillsDir] = ['data', 'trees', 'skills'].map((name) => join(dir, name));
  const config = await resolveConfig(settings, { dataDir, worktreesDir, skillsDir, privatePaths: [], credentials: [] });
  const projects = await loadProjects(config);
  const [known, confinement] = [new KnownSecrets(config), await settleConfinement(settings, () => false)];
  const [grants, sandboxes] = [new Grants(config, projects), new Sandboxes(config, confinement, known)];
  const launcher = new ProgramLauncher(
    config,
    confinement,
    projects,
    grants,
    sandboxes,
    new ProjectMasks(known, config),
  );
  const purpose = kind === 'plugin' ? { settings: { profile, sandbox: false } } : { project: projects.find('shop') };
  return launcher.prepare({ kind, job: { access: {} }, ...purpose }, root);
}

it.each([
  ['job', undefined, 'usual'],
  ['job', 'other', 'other'],
  ['plugin', undefined, 'usual'],
  ['plugin', 'other', 'other'],
  ['language-server', 'other', ''],
])('runs a %s whose chosen profile is %s under the profile %j', async (kind, profile, expected) => {
  const program = await (await prepare(kind, { profile })).program({ argv: ['sh', '-c', 'echo "$CHOSEN"'] });
  expect(await program.probe()).toBe(expected);
});

it.each([
  ['job', /The project's shell profile "gone" is not among/],
  ['plugin', /Its profile "gone" is not among/],
])('refuses a %s whose profile does not exist', async (kind, cause) => {
  await expect(prepare(kind, { profile: 'gone' })).rejects.toThrow(cause);
});

it.each(['job', 'language-server', 'plugin'])(
  "keeps the runner's key from a %s, and names what to mask",
  async (kind) => {
    const env = { HEADER: `Bearer ${KEY}`, SHOP_TOKEN: 'made-up-shop-token' };
    const program = await (await prepare(kind)).program({ argv: ['env'] }, { env });
    const printed = await text(program.start().stdout);
    expect(printed.includes('SHOP_TOKEN=made-up-shop-token')).toBe(true);
    expect(printed.includes(KEY)).toBe(false);
    expect([KEY, env.SHOP_TOKEN].filter((secret) => !program.secrets.includes(secret))).toEqual([]);
  },
);

it('starts only a plugin under a policy that cannot be kept', async () => {
  const policy = { network: false };
  for (const kind of ['job', 'language-server'])
    await expect(prepare(kind, { policy })).rejects.toMatchObject({ kind: 'sandbox_unavailable' });
  expect((await prepare('plugin', { policy })).sandboxed).toBe(false);
});

it('tells why a program failed, or could not start', async () => {
  const context = await prepare('plugin');
  const failing = await context.program({ argv: ['sh', '-c', 'echo no toolchain >&2; exit 3'] });
  await expect(failing.probe()).rejects.toThrow(/^no toolchain$/);
  expect(await failing.start().exited).toEqual({ code: 3, signal: null });
  const missing = await context.program({ argv: [join(dir, 'missing')] });
  expect(await missing.start().exited).toMatchObject({ startError: { code: 'ENOENT' } });
});
