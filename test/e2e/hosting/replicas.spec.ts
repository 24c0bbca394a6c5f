import { afterEach, beforeAll, expect, test } from '@jest/globals';
import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { type Socket, connect as dial, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import pg from 'pg';
import { Caller } from '../../support/caller.js';
import { eventually } from '../../support/eventually.js';
import { repository } from '../../support/folders.js';
import { listen } from '../../support/listen.js';
import { connect } from '../../support/product.js';
import { queryPostgres } from '../../support/servers.mjs';
import { type Team, api, startTeam } from '../../support/team.js';
import { signedIn } from '../../support/visitor.js';
import { REDIRECT, oauthClient } from '../oauth/client.js';
import { describeWithServers } from './support.js';

/** A load balancer whose choice the test makes. Connections that are open stay where they are. */
async function front() {
  const open = new Set<Socket>();
  /** Resolves once the replicas have closed every connection that is open now. */
  const hungUp = () => Promise.all([...open].map((socket) => new Promise((done) => socket.on('close', done))));
  const route = { url: '', to: '', hungUp };
  const server = createServer((client) => {
    const replica = dial(Number(new URL(route.to).port), '127.0.0.1');
    open.add(replica.on('close', () => open.delete(replica)));
    client.pipe(replica).pipe(client);
    for (const end of [client, replica])
      end.unref().on('error', () => [client, replica].forEach((socket) => socket.destroy()));
  });
  return Object.assign(route, {
    url: `http://127.0.0.1:${await listen(Object.assign(server, { closeAllConnections() {} }))}`,
  });
}

describeWithServers('two replicas, of which B is behind PgBouncer', (servers) => {
  let a: Team;
  let b: Team;
  let database: string;
  let onA: Caller;
  let onB: Caller;
  let people: Awaited<ReturnType<typeof front>>;
  let count = 0;

  /** A runner whose socket is on B, and that dials A next. */
  async function runnerOnB(clientId = `box-${++count}`) {
    const route = Object.assign(await front(), { to: b.url });
    const dir = repository({ 'a.txt': 'one\n' });
    const issued = await a.token('lead', { kind: 'runner' });
    const runner = await connect(route.url, dir, { clientId, key: issued.token });
    route.to = a.url;
    const read = (caller = onA) => caller.call('read_files', { project: runner.project, items: [{ path: 'a.txt' }] });
    await eventually(async () => expect((await read()).success).toBe(true));
    return Object.assign(runner, { dir, issued, read, route });
  }
  const gated = 'echo started >> runs; until [ -e go ]; do sleep 0.05; done; echo finished';
  const ended = (job_id: string, caller = onA) =>
    eventually(async () => {
      const [job] = (await caller.ok('observe_jobs', { items: [{ job_id }] })).items;
      expect(job.terminal).toBe(true);
      return job;
    });

  beforeAll(async () => {
    database = await servers.newDatabase();
    people = await front();
    const env = { FARHAND_NATS_URL: servers.nats.url, FARHAND_PUBLIC_URL: people.url };
    const { pathname, port } = new URL(database);
    const bySocket = `postgres://farhand@${pathname}?host=${servers.postgres.socketDir}&port=${port}`;
    [a, b] = await Promise.all(
      [bySocket, servers.bouncer.inFrontOf(database)].map((url) => startTeam({ ...env, FARHAND_DATABASE_URL: url })),
    );
    people.to = a.url;
    onA = await a.user('lead');
    onB = new Caller(b.url, onA.token);
  });

  afterEach(async () => {
    if (!(await fetch(`${b.url}/healthz`).catch(() => undefined))) await b.start();
  });

  test('that start together migrate once', async () => {
    const [{ all, distinct }] = await queryPostgres(
      database,
      'SELECT count(*) AS all, count(DISTINCT name) AS distinct FROM migrations',
    );
    expect([all, Number(all) > 10]).toEqual([distinct, true]);
  });

  test("a call reaches a runner on the other replica, at sizes over NATS's limit both ways", async () => {
    const { project, dir } = await runnerOnB();
    const content = randomBytes(5 * 2 ** 20);
    await onA.ok('save_project_artifact', { project, path: 'big.bin', content_base64: content.toString('base64') });
    expect(readFileSync(join(dir, 'big.bin')).equals(content)).toBe(true);
    const { raw } = await onA.call('inspect_project_artifact', { project, path: 'big.bin', action: 'export' });
    const download = await fetch(a.url + /\/artifacts\/[\w-]+/.exec(raw)[0]);
    expect(Buffer.from(await download.arrayBuffer()).equals(content)).toBe(true);
  });

  test('B is killed during a job: the runner moves to A, the result arrives once, and no acknowledged write is lost', async () => {
    const { project, dir } = await runnerOnB();
    const session = await onA.session(project);
    const { job_id } = await session.ok('run_job', { command: gated });
    await onB.with(session.defaults).ok('wait_for_job_terminal', { job_id, idempotency_key: 'w' });

    const acknowledged = { files: [], notes: [] };
    const told = [];
    let isBusy = true;
    const keepWriting = async (caller: Caller, lane: string) => {
      for (let n = 0; isBusy && n < 45; n++) {
        const name = `${lane}-${n}`;
        const call = (tool, args) =>
          caller
            .with(session.defaults)
            .call(tool, args)
            .catch(() => ({ success: false }));
        if ((await call('write_project_file', { path: name, content: name })).success) acknowledged.files.push(name);
        else if (caller === onA) throw new Error(`${name} failed on the replica that stayed up.`);
        if ((await call('post_session_message', { kind: 'note', message: name })).success)
          acknowledged.notes.push(name);
      }
    };
    const load = Promise.all([
      keepWriting(onA, 'a1'),
      keepWriting(onA, 'a2'),
      keepWriting(onB, 'b1'),
      keepWriting(onB, 'b2'),
    ]);
    await eventually(() => expect(acknowledged.notes.filter((name) => name.startsWith('b')).length).toBeGreaterThan(4));
    await b.kill();
    await eventually(() => expect(a.log()).toContain(`Runner ${project.split(':')[1]} connected`));
    isBusy = false;
    await load;

    writeFileSync(join(dir, 'go'), '');
    expect(await ended(job_id)).toMatchObject({ status: 'completed', stdout_tail: 'finished\n' });
    for (let n = 0; n < 2; n++) told.push(...((await session.ok('list_jobs')).finished_jobs ?? []));
    expect([told.map((job) => job.job_id), readFileSync(join(dir, 'runs'), 'utf8')]).toEqual([[job_id], 'started\n']);
    expect(acknowledged.files.filter((name) => !existsSync(join(dir, name)))).toEqual([]);
    const notes = await queryPostgres(database, 'SELECT text FROM session_messages');
    expect(notes.map(({ text }) => text)).toEqual(expect.arrayContaining(acknowledged.notes));
  });

  test.each(['stop', 'kill'])('after a %s of B, calls wait for its runner to reach A', async (end) => {
    const { read, pid, route } = await runnerOnB();
    process.kill(pid, 'SIGSTOP');
    // A waits only a few seconds from the hang-up, so they are not spent on the rest of B's exit.
    const [hungUp, exited] = [route.hungUp(), b[end]()];
    await hungUp;
    // The first call is how A learns of a kill, so the second finds it with no link at all.
    const reads = [read(), setTimeout(300).then(() => read())];
    await setTimeout(600);
    process.kill(pid, 'SIGCONT');
    expect((await Promise.all(reads)).map(({ success }) => success)).toEqual([true, true]);
    await exited;
  });

  test('a key sent to both replicas at once has one effect, and both get its result', async () => {
    const { project, dir } = await runnerOnB();
    const args = { project, command: 'echo ran >> runs; sleep 0.5; echo done', idempotency_key: 'both' };
    const results = await Promise.all([onA, onB, onA, onB].map((caller) => caller.ok('run_shell', args)));
    expect(results.map(({ stdout_tail }) => stdout_tail)).toEqual(Array(4).fill('done\n'));
    expect([results.filter(({ replayed }) => !replayed).length, readFileSync(join(dir, 'runs'), 'utf8')]).toEqual([
      1,
      'ran\n',
    ]);
  });

  test('writes that race on both replicas take turns where they touch the same thing', async () => {
    const { project } = await runnerOnB();
    const onBoth = (work) => Promise.all(Array.from({ length: 16 }, (_, n) => work(n % 2 ? onA : onB, n)));
    const opened = await onBoth((caller, n) => caller.ok('start_session', { title: `${n}` }));
    expect(new Set(opened.map(({ session_ref }) => session_ref)).size).toBe(16);

    const { session_id } = await onA.ok('start_session', { project });
    await onBoth((caller, n) => caller.ok('post_session_message', { session_id, kind: 'note', message: `${n}` }));
    const numbers = await queryPostgres(
      database,
      `SELECT number FROM session_messages WHERE "sessionId" = '${session_id}' ORDER BY 1`,
    );
    expect(numbers.map(({ number }) => number)).toEqual(Array.from({ length: 16 }, (_, n) => n + 1));

    const statuses = async (request: string, fields: object) =>
      (await onBoth((caller) => (caller === onA ? a : b).admin.send(request, fields)))
        .map(({ status }) => status)
        .sort();
    expect(await statuses('POST users', { username: 'twin' })).toEqual([200, ...Array(15).fill(409)]);
    const { id } = await a.token('twin');
    expect(await statuses(`POST tokens/${id}/rotate`, {})).toEqual([200, ...Array(15).fill(400)]);
  });

  test('writes that wait for one session hold up no other, however many they are', async () => {
    const [stuck, free] = await Promise.all([1, 2].map(async () => (await onA.ok('start_session', {})).session_id));
    const post = (caller: Caller, session_id: string) =>
      caller.ok('post_session_message', { session_id, kind: 'note', message: 'hi' });
    const operator = new pg.Client(database);
    await operator.connect();
    await operator.query(`BEGIN; SELECT pg_advisory_xact_lock(hashtextextended('session ${stuck}', 0))`);
    let done = 0;
    const waiting = Array.from({ length: 30 }, (_, n) => post(n % 2 ? onA : onB, stuck).then(() => done++));
    await eventually(async () =>
      expect(await queryPostgres(database, 'SELECT 1 FROM pg_locks WHERE NOT granted')).toHaveLength(2),
    );
    await Promise.all([post(onA, free), post(onB, free)]);
    expect(done).toBe(0);
    await operator.end();
    await Promise.all(waiting);
  });

  test('a token that A revokes is refused by B from its very next call', async () => {
    for (let round = 0; round < 5; round++) {
      const { id, token } = await a.token('lead');
      const holder = api(`${b.url}/api`, token);
      const call = async () => (await holder.send('POST tools/call', { tool: 'list_projects' })).status;
      expect(await call()).toBe(200);
      const others = Promise.all(Array.from({ length: 8 }, call));
      await a.admin.ok(`DELETE tokens/${id}`);
      expect(await call()).toBe(401);
      await others;
    }
  });

  test('a newer runner on A fences out its namesake on B', async () => {
    const older = await runnerOnB('twin');
    const newer = await connect(a.url, older.dir, { clientId: 'twin', key: older.issued.token });
    expect(await older.exited).toBe(78);
    for (const caller of [onA, onB])
      await eventually(async () => expect((await older.read(caller)).success).toBe(true));
    await newer.stop();
    await eventually(async () => expect((await older.read(onB)).output.error_kind).toBe('agent_offline'));
  });

  test("a revocation on A drops the runner's link on B", async () => {
    const runner = await runnerOnB();
    await a.admin.ok(`DELETE tokens/${runner.issued.id}`);
    await eventually(() => expect(runner.log()).toContain('This token is revoked'), 30_000);
  });

  test('a sign-in, an OAuth grant, an approval and the news of it hold across replicas', async () => {
    const { project } = await runnerOnB();
    const person = await signedIn({ ...b, url: people.url }, 'lead');
    const { client_id } = await api(b.url).ok('POST oauth/register', {
      redirect_uris: [REDIRECT],
      token_endpoint_auth_method: 'none',
    });
    const { refresh_token } = await oauthClient(people.url, { client_id }).connect(person);
    const agent = new Caller(b.url, (await oauthClient(b.url, { client_id }).refresh(refresh_token)).access_token);

    await a.admin.ok(`PATCH projects/${project}/policy`, { commands: 'ask' });
    const { at } = await person.api.ok('GET console/changes?since=0');
    const news = person.api.ok(`GET console/changes?since=${at + 1}`);
    const { approval_id } = await agent.fails('run_shell', { project, command: 'echo approved' });
    await news;
    const waiting = agent.call('wait_for_approval', { approval_id });
    await person.api.ok(`POST console/approvals/${approval_id}/approve`);
    expect((await agent.followed(await waiting)).output.stdout_tail).toBe('approved\n');
  });

  test('with NATS down a call says so, and a local runner still works; it recovers unaided', async () => {
    const [runner, revoked] = [await runnerOnB(), await runnerOnB()];
    await servers.nats.stop();
    await eventually(async () => expect((await api(a.url).send('GET readyz')).body.problems).toEqual(['nats']));
    expect(await runner.read()).toMatchObject({
      output: { error_kind: 'service_unavailable' },
      error: expect.stringContaining('lost NATS'),
    });
    expect((await runner.read(onB)).success).toBe(true);
    await a.admin.ok(`DELETE tokens/${revoked.issued.id}`);
    await servers.nats.start();
    await eventually(async () => expect((await runner.read()).success).toBe(true));
    await eventually(() => expect(revoked.log()).toContain('This token is revoked'), 30_000);
  });

  test('with the database down a call says so; a job that ends meanwhile is recorded afterwards', async () => {
    const { project, dir, read } = await runnerOnB();
    const { job_id } = await onA.ok('run_job', { project, command: gated });
    await eventually(async () =>
      expect((await onA.ok('list_jobs', { project })).jobs).toMatchObject([{ status: 'running' }]),
    );
    await servers.postgres.stop();
    const { status, body } = await onA.rpc('tools/list');
    expect([status, body.error]).toEqual([503, expect.stringContaining('cannot reach its database')]);
    expect([
      (await api(a.url).send('GET healthz')).status,
      (await api(a.url).send('GET readyz')).body.problems,
    ]).toEqual([200, ['database']]);
    writeFileSync(join(dir, 'go'), '');
    await eventually(() => expect(b.log()).toContain("Could not record a runner's jobs"));
    await servers.postgres.start();
    await eventually(async () =>
      expect((await onA.ok('list_jobs', { project })).jobs).toMatchObject([{ job_id, status: 'completed' }]),
    );
    expect((await read()).success).toBe(true);
    expect(a.log() + b.log()).not.toContain('of-the-test');
  });
});
