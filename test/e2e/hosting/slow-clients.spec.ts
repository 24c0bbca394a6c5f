import { beforeAll, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { connect as dial } from 'node:net';
import { text } from 'node:stream/consumers';
import { eventually } from '../../support/eventually.js';
import { deafRunner, flood } from '../../support/fake-runners.js';
import { folder } from '../../support/folders.js';
import { SHARED_KEY, connect, startServer } from '../../support/product.js';
import { run } from '../jobs/support.js';

let server, runner, work;

beforeAll(async () => {
  server = await startServer({ FARHAND_CLIENT_TIMEOUT_SECS: '2', FARHAND_HEARTBEAT_SECS: '30' });
  runner = await connect(server.url, folder({ 'large.bin': Buffer.alloc(32 * 2 ** 20) }));
  work = server.caller.with({ project: runner.project });
});

function send(bytes: string) {
  const socket = dial(Number(new URL(server.url).port), '127.0.0.1');
  socket.write(bytes);
  return socket;
}

const head = (token: string, length: string) =>
  `POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${token}\r\nContent-Type: application/json\r\n${length}\r\n\r\n`;

test('a request that is never finished gets 408, while a call that only takes long gets its answer', async () => {
  const unfinished = ['', 'POST /mcp HTTP/1.1\r\nHost: loc', `${head(SHARED_KEY, 'Content-Length: 100000')}{`];
  const answers = Promise.all(unfinished.map((bytes) => text(send(bytes))));
  expect((await run(work, 'sleep 4; echo done')).stdout_tail).toBe('done\n');
  for (const answer of await answers) expect(answer).toMatch(/^HTTP\/1.1 408 /);
  expect(server.log()).not.toContain('"level":"error"');
});

test.each(['Content-Length: 100000', 'Transfer-Encoding: chunked'])(
  "a stranger's body is refused unread (%s)",
  async (length) => {
    const socket = send(head('wc_unknown', length));
    const [answer] = await once(socket, 'data');
    socket.destroy();
    expect(String(answer)).toMatch(/^HTTP\/1.1 401 /);
  },
);

test('a download that nobody reads is dropped, and its link stays good', async () => {
  const { url } = await work.ok('inspect_project_artifact', { path: 'large.bin', action: 'export' });
  const socket = send(`GET ${new URL(url).pathname} HTTP/1.1\r\nHost: localhost\r\n\r\n`).on('error', () => {});
  await eventually(() => expect(server.log()).toMatch(/"route":"\/artifacts\/:token","status":"aborted"/));
  socket.destroy();
  expect((await fetch(url, { method: 'HEAD' })).status).toBe(200);
});

test('a runner that does not read is sent only so much', async () => {
  const hangUp = await deafRunner(server.caller, 'laptop');
  await runner.exited;
  expect(await flood(work, 64)).toMatchObject({ error_kind: 'service_unavailable', state_changed: false });
  hangUp();
  // Or it would wait, as it stops, for the runner to come back to the other edits.
  await server.kill();
});
