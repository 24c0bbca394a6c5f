// The keeper: a detached process that holds one project's sandbox and carries its network, so that both outlive the
// runner as jobs do. It works in the sandbox's folder. When it ends, so does every process in the sandbox.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { type Socket, createServer } from 'node:net';
import { resolve } from 'node:path';
import { listen, send } from '../../line-socket.js';
import { Keeper } from './keeper.js';
import { type KeeperSetup, type Reply, type Request, SOCKET_NAME } from './messages.js';
import { KEPT_MS } from './views.js';

/** How soon a server on one side of the sandbox is reachable from the other. */
const TICK_MS = 200;
/** A runner that was killed may have just told its supervisor to start a job. */
const WITHOUT_RUNNER_MS = 2000;
const FIRST_CONTACT_MS = 30_000;

const folder = resolve();
const setup = JSON.parse(process.argv[2] ?? '') as KeeperSetup;
const keeper = new Keeper(setup, folder);
const runners = new Set<Socket>();
// Without namespaces there is no telling whether a job still runs, so the proxy waits longer.
const patienceAlone = setup.tools ? WITHOUT_RUNNER_MS : KEPT_MS;
let aloneUntil = Date.now() + FIRST_CONTACT_MS;

// A relative path keeps the socket's name short. If another keeper has the name, the error ends this one.
const server = createServer((socket) => {
  runners.add(socket);
  socket.on('close', () => {
    runners.delete(socket);
    aloneUntil = Date.now() + patienceAlone;
  });
  listen(socket, (message) => inTurn(async () => send(socket, await reply(message as Request))));
}).listen(SOCKET_NAME);
await once(server, 'listening');

const started = keeper.start(() => process.exit(1));
let turn: Promise<unknown> = started.catch(() => undefined);

function inTurn(work: () => Promise<void>): void {
  turn = turn.then(work).catch(() => undefined);
}

async function reply(request: Request): Promise<Reply> {
  try {
    await started.catch((error: unknown) => {
      // It stays only to say why. The next keeper may fare better.
      setTimeout(() => process.exit(1), TICK_MS);
      throw error;
    });
    return { id: request.id, output: await keeper.answer(request) };
  } catch (error) {
    return { id: request.id, problem: (error as Error).message };
  }
}

async function tick(): Promise<void> {
  // Once the data folder is deleted, no runner can reach this sandbox again.
  if (!existsSync(resolve(folder, SOCKET_NAME))) process.exit(0);
  const isBusy = await keeper.tick().finally(() => setTimeout(inTurn, TICK_MS, tick));
  const isWanted = runners.size > 0 ? !setup.tools || Date.now() < keeper.activeAt + KEPT_MS : Date.now() < aloneUntil;
  if (!isBusy && !isWanted) process.exit(0);
}

inTurn(tick);
// A fault in one connection must not end the dev servers and jobs that live here.
process.on('uncaughtException', () => undefined);
