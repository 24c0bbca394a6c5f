import { expect, test } from '@jest/globals';
import { cpSync, rmSync } from 'node:fs';
import { movableClock, sweep, sweepsOf } from '../../support/clock.js';
import { eventually } from '../../support/eventually.js';
import { folder } from '../../support/folders.js';
import { queryPostgres } from '../../support/servers.mjs';
import { startTeam } from '../../support/team.js';
import { describeWithServers } from './support.js';

const MINUTE = 60_000;

describeWithServers('a database that is copied and put back without Farhand', (servers) => {
  test.each(['SQLite', 'PostgreSQL'])('on %s gives no ref a second time', async (kind) => {
    const clock = movableClock();
    const url = kind === 'PostgreSQL' ? await servers.newDatabase() : '';
    const team = await startTeam({ ...clock.env, FARHAND_DATABASE_URL: url });
    const caller = await team.user('lead');
    const open = async (title: string) => (await caller.ok('start_session', { title })).session_ref;
    const openFive = async () => [await open('a'), await open('b'), await open('c'), await open('d'), await open('e')];
    let minutes = 0;
    const whileStopped = async (work: () => unknown) => {
      await team.stop();
      await work();
      clock.setAhead(++minutes * MINUTE);
      await team.start();
    };
    const copy = async (from: string, to: string) => {
      if (!url) {
        rmSync(to, { recursive: true });
        return cpSync(from, to, { recursive: true });
      }
      await queryPostgres(`${servers.postgres.url}/postgres`, `DROP DATABASE IF EXISTS "${to}"`);
      await queryPostgres(`${servers.postgres.url}/postgres`, `CREATE DATABASE "${to}" TEMPLATE "${from}"`);
    };
    const [live, kept] = url ? [new URL(url).pathname.slice(1), 'kept'] : [team.data, folder()];

    const first = await open('Before the copy');
    await whileStopped(() => copy(live, kept));
    const forgotten = await openFive();
    await whileStopped(() => copy(kept, live));
    forgotten.push(...(await openFive()));
    await whileStopped(() => copy(kept, live));
    await openFive();

    expect(first).toBe('~s1');
    expect((await caller.ok('session_summary', { session_id: first })).title).toBe('Before the copy');
    for (const session_id of forgotten)
      expect((await caller.fails('session_summary', { session_id })).error_kind).toBe('unknown_session_id');
  });

  test('skips no refs for the days on which the server ran', async () => {
    const clock = movableClock();
    const team = await startTeam(clock.env);
    const caller = await team.user('lead');
    await eventually(() => expect(sweepsOf(team)).toBe(1));
    clock.setAhead(20 * 24 * 60 * MINUTE);
    await sweep(team);
    expect(sweepsOf(team)).toBe(2);
    await team.stop();
    await team.start();
    expect((await caller.ok('start_session')).session_ref).toMatch(/^~s\d{1,3}$/);
  });
});
