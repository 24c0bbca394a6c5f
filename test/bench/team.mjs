// A server with users, and one of them at work on it.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { client, folder, start } from './product.mjs';

const ADMIN = 'the-bootstrap-token-of-the-benchmark';
const SETTINGS = { FARHAND_ADDR: '127.0.0.1:0', FARHAND_TOKEN: ADMIN, FARHAND_RATE_LIMIT_PER_MINUTE: '0' };

const headers = { authorization: `Bearer ${ADMIN}`, 'content-type': 'application/json' };
const users = new Set();

export const serve = (env, data = folder()) =>
  start(['server', '--data', data], { ...SETTINGS, ...env }).then((server) => ({ ...server, data }));

export async function tokenFor({ url }, username, kind) {
  const post = (route, body) =>
    fetch(`${url}/api/admin/${route}`, { method: 'POST', headers, body: JSON.stringify(body) }).then((response) =>
      response.json(),
    );
  if (!users.has(`${url} ${username}`)) await post('users', { username });
  users.add(`${url} ${username}`);
  return (await post('tokens', { username, kind })).token;
}

export async function projectIds({ url }) {
  const ids = [];
  for (let query = ''; query !== undefined;) {
    const response = await fetch(`${url}/api/admin/projects?limit=200${query}`, { headers });
    const { items, next_cursor } = await response.json();
    ids.push(...items.map(({ id }) => id));
    query = next_cursor && `&cursor=${encodeURIComponent(next_cursor)}`;
  }
  return ids;
}

/** A real runner on `holder`, and calls in one session each through `entry`. */
export async function work(entry, holder = entry) {
  const dir = folder();
  writeFileSync(join(dir, 'a.txt'), 'a line of forty bytes, give or take one\n'.repeat(256));
  const runner = await start([
    'connect',
    holder.url,
    dir,
    '--key',
    await tokenFor(holder, 'worker', 'runner'),
    '--data',
    folder(),
  ]);
  const send = client(entry.url, await tokenFor(entry, 'worker', 'user'));
  const call = async (tool, params) => {
    const { success, output, error } = await send(tool, params);
    assert.ok(success, error);
    return output;
  };
  const open = async () =>
    (await call('work_on_project', { project: runner.project, instruction: 'Measure' })).session_ref;
  const readIn = (session_id) => () => call('read_files', { session_id, items: [{ path: 'a.txt' }] });
  const tasks = {
    read: readIn(await open()),
    list_projects: () => call('list_projects'),
    list_sessions: () => call('list_sessions', { project: runner.project }),
    work_on_project: open,
  };
  return { runner, tasks, newReader: async () => readIn(await open()) };
}
