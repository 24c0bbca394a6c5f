import { DomainError, errorCode } from '@farhand/protocol';
import type { Command } from 'commander';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { tokenOf } from '../../../runner/src/config/load-config.js';
import { Environment } from '../environment.js';
import { serverData } from '../locations.js';
import { ServerClient } from '../server-client.js';
import type { Action } from './action.js';
import { type Row, asFields, asTable } from './table.js';

const PAGE_SIZE = 200;

interface Connection {
  url?: string;
  tokenFile?: string;
}

export async function perform(area: 'admin' | 'account', action: Action, command: Command): Promise<void> {
  const { url, tokenFile, json, ...flags } = command.opts<Connection & { json?: boolean }>();
  const server = await serverFor(area, { url, tokenFile });
  const named = command.registeredArguments.map((argument, at) => [argument.name(), command.args[at] ?? ''] as const);
  const [method = '', pattern = ''] = action.route.split(' ');
  const inPath = new Map(named.filter(([name]) => pattern.split('/').includes(`:${name}`)));
  const route = pattern.replace(/:(\w+)/g, (_, name: string) => segment(inPath.get(name)));
  const path = `/api/${area}/${route}`;
  const fields: Row = {
    ...Object.fromEntries(named.filter(([name]) => !inPath.has(name))),
    ...Object.fromEntries(
      Object.entries(flags).map(([flag, value]) => [
        snakeCase(flag),
        method === 'PATCH' && value === '' ? null : value,
      ]),
    ),
    ...action.fixed,
  };

  if (action.columns) {
    const rows = await everyRow(server, path, fields);
    console.log(json ? JSON.stringify(rows) : asTable(action.columns, rows));
    return;
  }
  const response = await server.request(method, path, fields);
  if (action.isDownload) {
    await pipeline(response.body ?? [], process.stdout).catch((error: unknown) => {
      // A reader such as `head` may have had enough.
      if (errorCode(error) !== 'EPIPE') throw error;
    });
    return;
  }
  const answer = response.status === 204 ? undefined : ((await response.json()) as Row);
  console.log(json ? JSON.stringify(answer ?? {}) : answer ? asFields(answer) : 'Done.');
}

/** The stored bootstrap token goes only to the server on this machine. */
async function serverFor(area: string, connection: Connection): Promise<ServerClient> {
  const environment = new Environment();
  const url = connection.url ?? environment.get('URL');
  const stored = join(serverData(environment.get('DATA')), 'admin-token');
  const fromEnvironment = environment.get('TOKEN');
  const usesStored = area === 'admin' && !url && !fromEnvironment && existsSync(stored);
  const token_file = connection.tokenFile ?? (usesStored ? stored : undefined);
  if (!token_file && !fromEnvironment) {
    const hint = area === 'admin' ? " The bootstrap token is in admin-token, in the server's data folder." : '';
    throw new DomainError('unauthorized', 'No token was given.', `Give --token-file, or set FARHAND_TOKEN.${hint}`);
  }
  const local = (environment.get('ADDR') ?? '127.0.0.1:8080').replace(/^0\.0\.0\.0/, '127.0.0.1');
  return new ServerClient(url ?? `http://${local}`, await tokenOf({ token_file }, fromEnvironment));
}

async function everyRow(server: ServerClient, path: string, { limit = Infinity, ...filters }: Row): Promise<Row[]> {
  const most = Number(limit);
  const rows: Row[] = [];
  let cursor: string | undefined;
  do {
    const response = await server.request('GET', path, {
      ...filters,
      limit: Math.min(PAGE_SIZE, most - rows.length),
      cursor,
    });
    const page = (await response.json()) as { items: Row[]; next_cursor?: string };
    rows.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor !== undefined && rows.length < most);
  return rows;
}

/** A URL drops a segment that is empty or only dots, which would turn the request into one for its parent. */
function segment(value = ''): string {
  if (/^\.{0,2}$/.test(value))
    throw new DomainError(
      'invalid_arguments',
      `${JSON.stringify(value)} is not a name or an id.`,
      'Check the arguments.',
    );
  return encodeURIComponent(value);
}

function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}
