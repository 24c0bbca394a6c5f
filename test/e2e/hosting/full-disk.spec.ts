import { beforeAll, describe, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { appendFileSync, cpSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Caller } from '../../support/caller.js';
import { query } from '../../support/database.js';
import { eventually } from '../../support/eventually.js';
import { folder } from '../../support/folders.js';
import { FARHAND, startFarhand } from '../../support/processes.js';
import { ADMIN_TOKEN } from '../../support/product.js';
import { appears, ended, run, until } from '../jobs/support.js';

const DISK_BYTES = 8 * 2 ** 20;
const REFUSED = { error_kind: 'disk_full', state_changed: false };

/** Runs farhand with each of these folders on a small disk of its own, and with a log that has no room at all. */
async function onSmallDisks(args: string[], folders: string[]) {
  const mounts = folders.flatMap((dir) => ['--size', String(DISK_BYTES), '--tmpfs', dir]);
  const bwrap = ['bwrap', '--die-with-parent', '--dev-bind', '/', '/', ...mounts];
  const wrapper = [...bwrap, 'sh', '-c', 'exec "$@" 2>/dev/full', 'sh'];
  const started = await startFarhand(args, { FARHAND_TOKEN: ADMIN_TOKEN }, FARHAND, wrapper);
  const pid = Number(execFileSync('pgrep', ['-P', String(started.pid)], { encoding: 'utf8' }));
  return { ...started, pid, disks: folders.map((dir) => `/proc/${pid}/root${dir}`) };
}

function fill(disk: string) {
  expect(() => appendFileSync(join(disk, 'filler'), Buffer.alloc(DISK_BYTES + 1))).toThrow('ENOSPC');
}

async function whileFull(disk: string, work: () => Promise<void>) {
  fill(disk);
  await work().finally(() => rmSync(join(disk, 'filler')));
}

(process.platform === 'linux' ? describe : describe.skip)('a full disk', () => {
  let server, runner, serverDisk, runnerDisk, projectDisk, work;

  const admin = (route, body) =>
    fetch(`${server.url}/api/admin/${route}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${ADMIN_TOKEN}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
  const newToken = async (kind) => (await (await admin('tokens', { username: 'ann', kind })).json()).token;
  const create = (path) => ({ changes: [{ kind: 'create', path, content: 'new\n' }] });
  const waitFor = (signal) => `touch ${signal}.waiting; ${until(signal)}`;
  const give = (signal) => writeFileSync(join(projectDisk, signal), '');

  /** What a server would find that started after a crash at this moment. */
  function committed(sql) {
    const data = folder();
    cpSync(serverDisk, data, { recursive: true });
    return query({ data }, sql);
  }

  beforeAll(async () => {
    const [serverData, runnerData, project] = [folder(), folder(), folder()];
    server = await onSmallDisks(['server', '--port', '0', '--data', serverData], [serverData]);
    await admin('users', { username: 'ann' });
    const args = ['connect', server.url, project, '--key', await newToken('runner'), '--data', runnerData];
    runner = await onSmallDisks(args, [runnerData, project]);
    [serverDisk, runnerDisk, projectDisk] = [...server.disks, ...runner.disks];
    writeFileSync(join(projectDisk, 'a.txt'), 'one\n');
    work = await new Caller(server.url, await newToken('user')).session(runner.project);
  });

  test('of the project refuses a write whole, and takes it once there is room', async () => {
    const changes = [{ path: 'a.txt', edits: [{ old_text: 'one', new_text: 'two' }] }, ...create('sub/b.txt').changes];
    await whileFull(projectDisk, async () => {
      expect(await work.fails('edit_project_files', { changes })).toMatchObject(REFUSED);
      expect(await work.fails('save_project_artifact', { path: 'c', content_base64: 'AAAA' })).toMatchObject(REFUSED);
    });
    expect(readdirSync(projectDisk)).toEqual(['a.txt']);
    expect(readFileSync(join(projectDisk, 'a.txt'), 'utf8')).toBe('one\n');
    await work.ok('edit_project_files', { changes });
  });

  test('of the runner refuses new work, lets jobs end or be stopped, and says that their output is missing', async () => {
    const noisy = await work.ok('run_job', { command: `${waitFor('print')}; echo lost; exit 3` });
    const endless = await work.ok('run_job', { command: waitFor('never') });
    for (const name of ['print', 'never']) await appears(projectDisk, `${name}.waiting`);
    writeFileSync(join(projectDisk, 'unsaved.txt'), 'by hand\n');
    await whileFull(runnerDisk, async () => {
      expect(await work.fails('edit_project_files', create('d.txt'))).toMatchObject(REFUSED);
      // The edit has given up its journal, which leaves room for an order and for no more.
      expect((await work.fails('run_shell', { command: 'true' })).error).toMatch(/disk is full\. Ask the user to free/);
      fill(runnerDisk);
      expect(await work.fails('run_shell', { command: 'true' })).toMatchObject(REFUSED);
      expect(await work.fails('create_workspace_checkpoint')).toMatchObject(REFUSED);
      await work.ok('stop_job', { job_id: endless.job_id, confirm: true });
      expect((await ended(work, endless.job_id)).status).toBe('stopped');
      // Its end has freed the record of its changes.
      fill(runnerDisk);
      give('print');
      const end = await ended(work, noisy.job_id);
      expect(end).toMatchObject({ exit_code: 3, note: expect.stringContaining('disk was full') });
    });

    const files = () => readdirSync(runnerDisk, { recursive: true, encoding: 'utf8' });
    await eventually(() => expect(files().filter((path) => /orders\/|\.(new|draft)$/.test(path))).toEqual([]));
    const concluded = files().flatMap((path) => /([^/]+)\/result\.json$/.exec(path)?.[1] ?? []);
    expect(concluded).toEqual(expect.arrayContaining([noisy.job_id, endless.job_id]));
    // The command that had room only for its order stores its failure too, on a timer of its own.
    expect(concluded.length).toBeLessThanOrEqual(3);
    expect((await run(work, 'echo back')).stdout_tail).toBe('back\n');
    await work.ok('create_workspace_checkpoint');
    await work.ok('undo_session_changes');
    expect(readFileSync(join(projectDisk, 'a.txt'), 'utf8')).toBe('one\n');
  });

  test('of the server lets reads go on, and commits all that it acknowledges afterwards', async () => {
    const newcomer = new Caller(server.url, await newToken('user'), { project: runner.project });
    process.kill(runner.pid, 'SIGSTOP');
    const underWay = work.call('edit_project_files', { ...create('g.txt'), idempotency_key: 'g' });
    await eventually(async () => expect(await committed('SELECT * FROM idempotency_records')).toHaveLength(1));
    await whileFull(serverDisk, async () => {
      process.kill(runner.pid, 'SIGCONT');
      expect((await underWay).output).toMatchObject({
        changed: true,
        not_recorded: expect.stringContaining('is full'),
      });
      await newcomer.ok('read_files', { items: [{ path: 'a.txt' }] });
      expect(await work.fails('run_shell', { command: 'true' })).toMatchObject(REFUSED);
      const keyed = { ...create('f.txt'), idempotency_key: 'f' };
      expect((await work.fails('edit_project_files', keyed)).error_kind).toBe('disk_full');
      expect((await admin('users', { username: 'bob' })).status).toBe(507);
    });
    expect(readdirSync(projectDisk)).not.toContain('f.txt');

    // A transaction that is refused must not leave one open that takes in every later write.
    const { id } = await (await admin('tokens', { username: 'ann', kind: 'user' })).json();
    for (const status of [200, 400]) expect((await admin(`tokens/${id}/rotate`, {})).status).toBe(status);
    expect((await admin('users', { username: 'bob' })).ok).toBe(true);
    expect(await committed("SELECT username FROM users WHERE username = 'bob'")).toHaveLength(1);
  });
});
