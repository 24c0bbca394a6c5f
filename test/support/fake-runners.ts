import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import type { Caller } from './caller.js';

async function dial({ url, token }: Caller) {
  const headers = { authorization: `Bearer ${token}` };
  const socket = new WebSocket(`${url.replace('http', 'ws')}/api/agents/ws`, { headers }).on('error', () => {});
  await once(socket, 'open');
  return socket;
}

function greet(socket: WebSocket, clientId: string) {
  const facts = { version: '1', platform: 'test', freeFormCommands: true, sandboxed: false, network: true };
  const hello = { type: 'hello', protocol: 1, instanceId: randomUUID(), startedAt: Date.now(), redial: false };
  socket.send(JSON.stringify({ ...hello, clientId, facts }));
}

/** One socket for each owner greets in the same instant, and lists a project, by default of its client id. */
export async function greetTogether(owners: Caller[], clientIds: string[], projects = clientIds) {
  const sockets = await Promise.all(owners.map(dial));
  const ready = sockets.map((socket, at) => {
    const name = projects[at];
    const output = [{ id: name, name, root: `/${name}`, allowPatch: true }];
    greet(socket, clientIds[at]);
    return new Promise<void>((resolve) =>
      socket.on('message', (frame) => {
        const { type, id } = JSON.parse(String(frame));
        if (type === 'request') socket.send(JSON.stringify({ type: 'result', id, output }));
        else resolve();
      }),
    );
  });
  await Promise.all(ready);
  return () => sockets.forEach((socket) => socket.terminate());
}

/** Takes a runner's place with a socket that keeps talking and reads nothing. */
export async function deafRunner(owner: Caller, clientId: string) {
  const socket = await dial(owner);
  socket.pause();
  greet(socket, clientId);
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
