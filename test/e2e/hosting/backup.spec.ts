import { beforeAll, expect, test } from '@jest/globals';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import { Caller } from '../../support/caller.js';
import { eventually } from '../../support/eventually.js';
import { folder } from '../../support/folders.js';
import { runFarhand, startFarhand } from '../../support/processes.js';
import { ADMIN_TOKEN } from '../../support/product.js';
import { queryPostgres } from '../../support/servers.mjs';
import { api, startTeam } from '../../support/team.js';
import { describeWithServers } from './support.js';

/** A restore changes this row. */
const FLOOR_OF_REFS = /^\["","","\d+","\d+"\]$/;

describeWithServers('a backup', (servers) => {
  const place = async (kind: string, data = folder()) => ({
    data,
    env: { FARHAND_DATABASE_URL: kind === 'PostgreSQL' ? servers.bouncer.inFrontOf(await servers.newDatabase()) : '' },
  });
  const run = (command: string, file: string, { data, env }) => runFarhand([command, file, '--data', data], env);
  const linesOf = (file: string) => gunzipSync(readFileSync(file)).toString().trimEnd().split('\n');
  const taken = {};

  /** Backs a server up while it takes writes that each fill two tables at once. */
  async function underLoad(kind: string) {
    const { env } = await place(kind);
    const team = await startTeam(env);
    const caller = await team.user('lead');
    const { project } = await team.runner('lead', 'box');
    const session = await caller.session(project, { instruction: 'Keep “this” ✓' });
    await session.ok('write_project_file', { path: 'b.md', content: 'b\n' });
    await session.ok('finish_coding_task');
    let made = 0;
    let isBusy = true;
    const write = async () => {
      while (isBusy && made < 900) {
        await caller.ok('create_goal', { title: 'a', objective: 'a', idempotency_key: `${made++}` });
        // The load has to last until the backup ends, without starving it.
        if (made > 220) await setTimeout(50);
      }
    };
    const load = Promise.all([write(), write()]);
    await eventually(() => expect(made).toBeGreaterThan(220));
    const [file, before] = [join(folder(), 'backup.gz'), made];
    expect(await run('backup', file, { data: team.data, env })).toMatchObject({ code: 0 });
    isBusy = false;
    await load;
    expect(made).toBeGreaterThan(before);
    const { session_ref: later } = await caller.ok('start_session');
    return { file, before, later, token: caller.token, session_id: session.opened.session_ref };
  }

  beforeAll(async () => {
    for (const kind of ['SQLite', 'PostgreSQL']) taken[kind] = await underLoad(kind);
  });

  test.each([
    ['SQLite', 'SQLite'],
    ['SQLite', 'PostgreSQL'],
    ['PostgreSQL', 'SQLite'],
    ['PostgreSQL', 'PostgreSQL'],
  ])('of %s under load restores whole into %s', async (from, into) => {
    const { file, before, later, token, session_id } = taken[from];
    const target = await place(into);
    expect(await run('restore', file, target)).toMatchObject({ code: 0, stderr: '' });
    const again = join(folder(), 'again.gz');
    await run('backup', again, target);
    const rows = (lines: string[]) =>
      lines
        .slice(0, -1)
        .map((line) => JSON.stringify(Object.values(JSON.parse(line)).flat().map(String).sort()))
        .filter((row) => !FLOOR_OF_REFS.test(row))
        .sort();
    expect(rows(linesOf(again))).toEqual(rows(linesOf(file)));

    const server = await startFarhand(['server', '--port', '0', '--data', target.data], {
      ...target.env,
      FARHAND_TOKEN: ADMIN_TOKEN,
    });
    const caller = new Caller(server.url, token);
    expect(await caller.ok('session_summary', { session_id })).toMatchObject({
      title: 'Keep “this” ✓',
      lifecycle: 'active',
      counts: { calls: 3 },
    });
    // A restore skips a thousand refs, however little time has passed.
    expect((await caller.ok('start_session')).session_ref).toMatch(/^~s1\d{3}$/);
    expect((await caller.fails('session_summary', { session_id: later })).error_kind).toBe('unknown_session_id');
    const { count } = await caller.ok('list_goals');
    const receipts = linesOf(file).filter((line) => line.includes('"create_goal"'));
    expect([count >= before - 2, receipts.length]).toEqual([true, count]);
    await api(server.url, ADMIN_TOKEN).ok('POST api/admin/users', { username: 'later' });
    expect((await api(server.url, ADMIN_TOKEN).ok('GET api/admin/audit?limit=1')).items).toMatchObject([
      { target: 'later' },
    ]);
    await server.stop();
    expect((await run('restore', file, target)).stderr).toContain('not empty');
  });

  test.each(['SQLite', 'PostgreSQL'])('that is damaged or too new leaves %s empty for the next try', async (kind) => {
    const { file } = taken.SQLite;
    const [header, ...rest] = linesOf(file);
    const target = await place(kind);
    for (const [bytes, cause] of [
      [readFileSync(file).subarray(0, -200), 'not a whole Farhand backup'],
      [gzipSync([header, ...rest.slice(0, -1)].join('\n')), 'incomplete'],
      [gzipSync([header.replace(']', ',"Future9999999999999"]'), ...rest].join('\n')), 'from a newer Farhand'],
    ]) {
      const broken = join(folder({ broken: bytes }), 'broken');
      expect(await run('restore', broken, target)).toMatchObject({ code: 78, stderr: expect.stringContaining(cause) });
    }
    expect((await run('restore', file, target)).code).toBe(0);
  });

  test('from an older version is restored as it was, and upgraded at the start', async () => {
    const user = { id: 'u', username: 'early', role: 'user', email: null, disabled: false, createdAt: 1 };
    const migrations = JSON.parse(linesOf(taken.SQLite.file)[0]).migrations.slice(0, 6);
    const lines = [
      { farhand_backup: 1, version: '0', migrations },
      { table: 'users', columns: Object.keys(user) },
      Object.values(user),
      { rows: 1 },
    ];
    const [file, target] = [join(folder(), 'old.gz'), await place('PostgreSQL')];
    writeFileSync(file, gzipSync(lines.map((line) => JSON.stringify(line)).join('\n')));
    await run('restore', file, target);
    expect((await (await startTeam(target.env)).admin.ok('GET users')).items).toMatchObject([{ username: 'early' }]);
  });

  test('and a start both name a database in which they may not create tables', async () => {
    const [data, env] = [folder(), { FARHAND_DATABASE_URL: await servers.newDatabase() }];
    await queryPostgres(
      env.FARHAND_DATABASE_URL,
      'CREATE ROLE guest LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC',
    );
    const asGuest = { FARHAND_DATABASE_URL: env.FARHAND_DATABASE_URL.replace('farhand@', 'guest@') };
    const refused = (cause: RegExp) => ({ code: 78, stdout: '', stderr: expect.stringMatching(cause) });
    expect(await run('restore', taken.SQLite.file, { data, env: asGuest })).toEqual(
      refused(/^farhand: Cannot restore into FARHAND_DATABASE_URL \(permission denied.*may create tables/),
    );
    await queryPostgres(env.FARHAND_DATABASE_URL, 'CREATE TABLE users (id text)');
    expect(await runFarhand(['server', '--port', '0', '--data', data], env)).toEqual(
      refused(/farhand: Cannot set up FARHAND_DATABASE_URL \(.*"users" already exists.*a database of its own/),
    );
  });

  test('is private, overwrites nothing, and is never of an empty place', async () => {
    const { file } = taken.SQLite;
    const [nowhere, empty] = [await place('SQLite'), join(folder(), 'empty.gz')];
    expect([statSync(file).mode & 0o777, (await run('backup', file, nowhere)).stderr]).toEqual([
      0o600,
      expect.stringContaining('exists'),
    ]);
    expect([(await run('backup', empty, nowhere)).stderr, existsSync(empty)]).toEqual([
      expect.stringContaining('no Farhand database'),
      false,
    ]);
  });
});
