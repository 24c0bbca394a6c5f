import { beforeAll, expect, test } from '@jest/globals';
import pg from 'pg';
import { Caller } from '../../support/caller.js';
import { eventually } from '../../support/eventually.js';
import { flakyLink } from '../../support/flaky-link.js';
import { queryPostgres } from '../../support/servers.mjs';
import { type Team, startTeam } from '../../support/team.js';
import { describeWithServers } from './support.js';

describeWithServers('a write that PostgreSQL holds up, behind PgBouncer', (servers) => {
  let team: Team;
  let database: string;
  let link: Awaited<ReturnType<typeof flakyLink>>;

  beforeAll(async () => {
    database = await servers.newDatabase();
    link = await flakyLink(servers.bouncer.inFrontOf(database));
    team = await startTeam({ FARHAND_DATABASE_URL: database.replace(new URL(database).port, new URL(link.url).port) });
  });

  const backends = (where: string) =>
    queryPostgres(database, `SELECT pid FROM pg_stat_activity WHERE application_name = 'farhand' AND ${where}`);

  /** A rotation revokes the old token, and then stops at a lock as it stores the new one. */
  async function heldRotation(username: string) {
    const { token, tokenId } = await team.user(username);
    const operator = new pg.Client(database);
    await operator.connect();
    await operator.query('BEGIN; LOCK TABLE tokens IN SHARE MODE');
    const refusal = team.admin.fails(`POST tokens/${tokenId}/rotate`, {});
    await eventually(async () => expect(await backends("wait_event_type = 'Lock'")).toHaveLength(1));
    return { refusal, release: () => operator.end(), holder: new Caller(team.url, token) };
  }

  async function expectNoTrace(holder: Caller, username: string) {
    await eventually(() => team.admin.ok('POST users', { username }));
    await holder.ok('list_projects');
    const audited = await queryPostgres(database, `SELECT outcome FROM audit_entries WHERE target = '${username}'`);
    expect(audited).toContainEqual({ outcome: 'ok' });
  }

  test('is given up by PostgreSQL too, so it holds no lock and commits nothing later', async () => {
    const { refusal, release, holder } = await heldRotation('locked');
    expect((await refusal).slice(0, 2)).toEqual([503, 'service_unavailable']);
    // The lock is still held, so only a cancel can end the wait.
    await eventually(async () => expect(await backends("wait_event_type = 'Lock'")).toEqual([]));
    await release();
    await expectNoTrace(holder, 'after-the-lock');
  });

  test('and then falls silent loses its connection, so no later call joins its transaction', async () => {
    const { refusal, release, holder } = await heldRotation('silenced');
    link.drop({ toRunner: true });
    await release();
    await eventually(async () => expect(await backends("state = 'idle in transaction'")).toHaveLength(1));
    link.drop({ toRunner: false });
    expect((await refusal).slice(0, 2)).toEqual([503, 'service_unavailable']);
    await expectNoTrace(holder, 'after-the-silence');
  });
});
