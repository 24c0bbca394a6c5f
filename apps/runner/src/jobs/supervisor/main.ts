// The supervisor: a detached process that owns every job's process, timeout and log, so that they outlive the
// runner. It works in the runner's jobs folder, and loads no library but the rules for masking.
import { existsSync } from 'node:fs';
import { type Socket, createServer } from 'node:net';
import { resolve } from 'node:path';
import { listen, send } from '../../programs/line-socket.js';
import { type Instruction, type Report, SOCKET_NAME } from './messages.js';
import { SupervisedJob } from './supervised-job.js';

const FIRST_CONTACT_MS = 30_000;
const FOLDER_CHECK_MS = 1000;

const folder = resolve();
const jobs = new Map<string, SupervisedJob>();
let runner: Socket | undefined;
let closing = false;

function report(message: Report): void {
  // Notices must not pile up behind a runner that is suspended.
  if (runner && (message.type !== 'printed' || !runner.writableNeedDrain)) send(runner, message);
}

function follow(instruction: Instruction): void {
  const { id } = instruction;
  if (instruction.type === 'stop') jobs.get(id)?.stop();
  else if (instruction.type === 'feed') jobs.get(id)?.feed(instruction.upTo, instruction.close);
  else if (!jobs.has(id) && !closing) {
    const job = new SupervisedJob(id, instruction.launch, report);
    jobs.set(id, job);
    void job.ended.then((exit) => {
      jobs.delete(id);
      report({ type: 'ended', id, exit });
      exitIfIdle();
    });
  }
}

function exitIfIdle(): void {
  if (jobs.size === 0 && (closing || !runner)) process.exit(0);
}

function close(): void {
  closing = true;
  for (const job of jobs.values()) job.stop();
  exitIfIdle();
}

// A relative path keeps the socket's name short however long the folder's is. If another supervisor has the name,
// the error ends this one.
createServer((socket) => {
  // What a dead runner sent and we have not read is dropped, or it could start a job that the greeting denies.
  runner?.destroy();
  runner = socket;
  listen(socket, (message) => follow(message as Instruction));
  socket.on('close', () => {
    if (runner === socket) runner = undefined;
    exitIfIdle();
  });
  report({ type: 'hello', running: [...jobs.keys()] });
}).listen(SOCKET_NAME);

process.on('SIGTERM', close).on('SIGINT', close);
setTimeout(exitIfIdle, FIRST_CONTACT_MS);
// Once the data folder is deleted, no runner can reach these jobs again.
setInterval(() => existsSync(resolve(folder, SOCKET_NAME)) || close(), FOLDER_CHECK_MS);
