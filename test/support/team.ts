import { Caller } from './caller.js';
import { repository } from './folders.js';
import type { Env } from './processes.js';
import { ADMIN_TOKEN, connect, startServer } from './product.js';

/** Calls JSON routes under `base` with a token. A request is written as in `POST users`. */
export function api(base: string, token?: string, headers: Record<string, string> = {}) {
  const send = async (request: string, fields?: unknown) => {
    const [method, path] = request.split(' ');
    const response = await fetch(`${base}/${path}`, {
      method,
      headers: {
        ...headers,
        ...(token && { authorization: `Bearer ${token}` }),
        ...(fields !== undefined && { 'content-type': 'application/json' }),
      },
      body: JSON.stringify(fields),
    });
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.startsWith('application/json;');
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  };
  /** The body of a request that must succeed. */
  const ok = async (request: string, fields?: unknown) => {
    const { status, body, text } = await send(request, fields);
    if (status >= 300) throw new Error(`${request} answered ${status}: ${text}`);
    return body;
  };
  /** The status, the kind and the text of a refusal. */
  const fails = async (request: string, fields?: unknown) => {
    const { status, body } = await send(request, fields);
    return [status, body?.output?.error_kind, body?.error];
  };
  return { send, ok, fails };
}

/** A server for named users, with `admin` holding its bootstrap token. */
export async function startTeam(env: Env = {}) {
  const server = await startServer({ FARHAND_SHARED_KEY_ENABLED: 'false', ...env });
  const admin = api(`${server.url}/api/admin`, ADMIN_TOKEN);
  const token = (username: string, terms = {}) => admin.ok('POST tokens', { username, ...terms });

  /** Adds a user, and returns a caller with all their tool scopes. */
  const user = async (username: string, profile = {}) => {
    await admin.ok('POST users', { username, ...profile });
    const issued = await token(username);
    return Object.assign(new Caller(server.url, issued.token), { tokenId: issued.id });
  };
  const runner = async (username: string, clientId: string, dir = repository({ 'a.txt': 'one\n' })) => {
    const issued = await token(username, { kind: 'runner', client_id: clientId });
    return Object.assign(await connect(server.url, dir, { clientId, key: issued.token }), { dir, issued });
  };
  const grant = (project: string, username: string, role: string) =>
    admin.ok(`PUT projects/${project}/members/${username}`, { role });
  const audit = async (filters: Record<string, string> = {}) =>
    (await admin.ok(`GET audit?${new URLSearchParams({ limit: '200', ...filters }).toString()}`)).items;
  return Object.assign(server, { admin, token, user, runner, grant, audit });
}

export type Team = Awaited<ReturnType<typeof startTeam>>;
