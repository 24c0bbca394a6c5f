// Runs its arguments in a terminal. It is itself the job's process, with plain input and output, so it is confined,
// masked and supervised as any command is, and the terminal belongs to the sandbox.
import { type IPty, spawn } from '@lydell/node-pty';
import { constants as files, openSync, readSync } from 'node:fs';
import { constants } from 'node:os';
import { Keyboard } from './keyboard.js';
import { COLUMNS, ROWS, Screen } from './screen.js';

/** The screen is logged once a program has been silent for this long. */
const PAUSE_MS = 150;
/** One that keeps drawing, as a spinner does, is logged this often, in a short gap between two frames. */
const OVERDUE_MS = 2000;
const GAP_MS = 10;
/** More than a terminal holds. A background process could otherwise keep the job from ending. */
const MAX_LAST_READS = 256;
/** These leave no core file, so this process can end as the program did. */
const PASSED_ON = ['SIGHUP', 'SIGINT', 'SIGTERM', 'SIGKILL'] as const;

const [program = '', ...args] = process.argv.slice(2);
const { FARHAND_NODE_OPTIONS: NODE_OPTIONS, ...variables } = process.env;
const pty = spawn(program, args, {
  name: 'xterm-256color',
  cols: COLUMNS,
  rows: ROWS,
  env: { ...variables, ...(NODE_OPTIONS !== undefined && { NODE_OPTIONS }) },
  encoding: null,
}) as IPty & { fd: number; ptsName: string };
// Once nothing holds the program's end of a terminal, Node takes a short read for the last, and loses the rest.
openSync(pty.ptsName, files.O_RDWR | files.O_NOCTTY);

const keyboard = new Keyboard(pty.fd);
let unwritten = '';
const screen = new Screen(
  (text) => {
    if (unwritten === '') queueMicrotask(writeOut);
    unwritten += text;
  },
  (reply) => keyboard.send(reply),
);
let pause: NodeJS.Timeout | undefined;
let unloggedSince: number | undefined;

function writeOut(): void {
  process.stdout.write(unwritten);
  unwritten = '';
}

function flush(): void {
  unloggedSince = undefined;
  screen.flush();
}

function show(bytes: Buffer): void {
  unloggedSince ??= Date.now();
  const ms = Date.now() - unloggedSince > OVERDUE_MS ? GAP_MS : PAUSE_MS;
  clearTimeout(pause);
  void screen.write(bytes).then(() => {
    clearTimeout(pause);
    pause = setTimeout(flush, ms);
  });
}

/** The library closes the terminal a moment after the exit, whether or not a busy machine has read it all. */
function readRest(): void {
  try {
    for (let reads = 0; reads < MAX_LAST_READS; reads++) {
      const bytes = Buffer.alloc(4096);
      show(bytes.subarray(0, readSync(pty.fd, bytes)));
    }
  } catch {
    // It is empty.
  }
}

async function end(code: number, signal = 0): Promise<void> {
  await screen.write(Buffer.alloc(0));
  flush();
  writeOut();
  await new Promise((resolve) => process.stdout.write('', resolve));
  const name = PASSED_ON.find((some) => constants.signals[some] === signal);
  if (name) process.removeAllListeners(name).kill(process.pid, name);
  process.exit(signal ? 128 + signal : code);
}

// With no encoding, the library gives bytes.
pty.onData((bytes) => show(bytes as unknown as Buffer));
pty.onExit(({ exitCode, signal }) => void end(exitCode, signal));
process.on('SIGCHLD', readRest);
// A job is stopped by a signal to each of its processes. This one stays for the program's last words.
process.on('SIGTERM', () => undefined);
process.stdin
  .setEncoding('utf8')
  .on('data', (text: string) => keyboard.type(text, screen.wantsApplicationKeys))
  .on('end', () => keyboard.close());
