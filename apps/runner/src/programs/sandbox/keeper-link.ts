import { installed } from '@farhand/protocol';
import { Mutex } from 'async-mutex';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { dial, listen, send } from '../line-socket.js';
import { type KeeperSetup, type Reply, type Requests, SOCKET_NAME } from './keeper/messages.js';

const KEEPER = installed('dist/apps/runner/src/programs/sandbox/keeper/main.js');
const DIAL_INTERVAL_MS = 10;

type Input<Type extends keyof Requests> = Requests[Type]['input'];
type Output<Type extends keyof Requests> = Requests[Type]['output'];

/** The runner's connection to one sandbox's keeper. */
export class KeeperLink {
  private readonly dialling = new Mutex();
  private readonly waiting = new Map<number, (reply?: Reply) => void>();
  private socket?: Socket;
  private requests = 0;

  constructor(
    private readonly dir: string,
    private readonly setup: KeeperSetup,
  ) {}

  /** Starts a keeper if there is none. */
  async open(): Promise<void> {
    await this.dialling.runExclusive(async () => this.socket ?? (await this.join()) ?? this.start());
  }

  /** A keeper that was just leaving gets a successor. */
  async enter(input: Input<'enter'>): Promise<Output<'enter'>> {
    for (let attempt = 0; attempt < 2; attempt++) {
      await this.open();
      const output = await this.ask('enter', input);
      if (output) return output;
    }
    throw new Error('its keeper ended');
  }

  /** Nothing if there is no keeper, in which case nothing is running in the sandbox. */
  async ask<Type extends keyof Requests>(type: Type, input: Input<Type>): Promise<Output<Type> | undefined> {
    const socket = this.socket ?? (await this.dialling.runExclusive(() => this.socket ?? this.join()));
    if (!socket || socket.destroyed) return undefined;
    const id = ++this.requests;
    send(socket, { id, type, ...input });
    const reply = await new Promise<Reply | undefined>((resolve) => this.waiting.set(id, resolve));
    this.waiting.delete(id);
    if (reply && 'problem' in reply) throw new Error(reply.problem);
    return reply?.output;
  }

  close(): void {
    this.socket?.destroy();
  }

  private async join(): Promise<Socket | undefined> {
    const socket = await dial(join(this.dir, SOCKET_NAME));
    if (!socket) return undefined;
    listen(socket, (message) => this.waiting.get((message as Reply).id)?.(message as Reply));
    socket.on('close', () => {
      this.socket = undefined;
      for (const resolve of this.waiting.values()) resolve();
    });
    return (this.socket = socket);
  }

  private async start(): Promise<void> {
    await rm(join(this.dir, SOCKET_NAME), { force: true });
    // A small young generation keeps its memory flat while it carries downloads.
    const args = ['--max-semi-space-size=2', KEEPER, JSON.stringify(this.setup)];
    const keeper = spawn(process.execPath, args, { cwd: this.dir, env: {}, detached: true, stdio: 'ignore' });
    keeper.unref();
    await once(keeper, 'spawn');
    while (!(await this.join()) && keeper.exitCode === null && keeper.signalCode === null)
      await sleep(DIAL_INTERVAL_MS);
  }
}
