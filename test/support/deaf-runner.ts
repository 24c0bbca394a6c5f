import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import type { Caller } from './caller.js';

/** Takes a runner's place with a socket that keeps talking and reads nothing. */
export async function deafRunner({ url, token }: Caller, clientId: string) {
  const headers = { authorization: `Bearer ${token}` };
  const socket = new WebSocket(`${url.replace('http', 'ws')}/api/agents/ws`, { headers }).on('error', () => {});
  await once(socket, 'open');
  socket.pause();
  const facts = { version: '1', platform: 'test', freeFormCommands: true, sandboxed: false, network: true };
  const hello = { type: 'hello', protocol: 1, instanceId: 'deaf', startedAt: Date.now(), redial: false };
  socket.send(JSON.stringify({ ...hello, clientId, facts }));
  const talking = setInterval(() => socket.ping(), 200).unref();
  return () => {
    clearInterval(talking);
    socket.terminate();
  };
}

/** Sends edits of a megabyte, up to so many, and resolves with the first answer to any. */
export async function flood(caller: Caller, most: number) {
  const changes = ['b', 'c'].map((path) => ({ kind: 'create', path, content: 'a'.repeat(500_000) }));
  const edits = [];
  do edits.push(caller.fails('edit_project_files', { changes }));
  while (edits.length < most && !(await Promise.race([...edits, sleep(20)])));
  return Promise.race(edits);
}
