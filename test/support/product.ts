import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { Caller } from './caller.js';
import { folder } from './folders.js';
import { type Env, FARHAND, startFarhand } from './processes.js';

export const SHARED_KEY = 'test-key-for-one-group-of-callers';
export const ADMIN_TOKEN = 'test-bootstrap-token-of-the-server';

/** `farhand share` on a folder. `caller` names no project, `inProject` names this one, `session()` opens a session. */
export async function share(dir: string, { flags = [] as string[], env = {} as Env, data = folder() } = {}) {
  const process = await startFarhand(['share', dir, '--port', '0', '--data', data, ...flags], env);
  const caller = new Caller(process.url, process.token);
  const session = (args = {}) => caller.session(process.project, args);
  return { ...process, data, caller, inProject: caller.with({ project: process.project }), session };
}

/** A process that a test can end and start again on the same data. */
async function restartable(start: () => ReturnType<typeof startFarhand>) {
  const handle = { ...(await start()), start: async () => void Object.assign(handle, await start()) };
  return handle;
}

/** `farhand server` with shared keys on. It has `stop()`, `kill()` and `start()`, and keeps its port. */
export async function startServer(env: Env = {}) {
  const data = folder();
  const settings = { FARHAND_TOKEN: ADMIN_TOKEN, FARHAND_SHARED_KEY_ENABLED: 'true', ...env };
  let port = '0';
  const server = await restartable(() => startFarhand(['server', '--port', port, '--data', data], settings));
  port = new URL(server.url).port;
  return Object.assign(server, { data, caller: new Caller(server.url, SHARED_KEY) });
}

/** `farhand connect` for one folder. It has `project`, `stop()`, `kill()` and `start()`. */
export async function connect(
  url: string,
  dir: string,
  { clientId = 'laptop', key = SHARED_KEY, flags = [] as string[], env = {} as Env } = {},
) {
  const data = folder();
  const args = ['connect', url, dir, '--key', key, '--client-id', clientId, '--data', data, ...flags];
  return Object.assign(await restartable(() => startFarhand(args, env)), { data });
}

/** `farhand runner` with these TOML settings, serving each folder under its id. It has `projects`, in that order. */
export async function startRunner(
  url: string,
  folders: Record<string, string>,
  { policy = {}, ...settings } = {},
  env: Env = {},
  wrapper: string[] = [],
) {
  const data = folder();
  const toml = stringify({
    server_url: url,
    token: SHARED_KEY,
    client_id: 'workstation',
    data_dir: data,
    projects: Object.entries(folders).map(([id, path]) => ({ id, path })),
    policy: { allowed_roots: Object.values(folders), ...policy },
    ...settings,
  });
  const config = join(folder({ 'runner.toml': toml }), 'runner.toml');
  return Object.assign(await restartable(() => startFarhand(['runner', '--config', config], env, FARHAND, wrapper)), {
    data,
    config,
  });
}
