import { installed } from '@farhand/protocol';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Mutex } from 'async-mutex';
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Subject } from 'rxjs';
import { dial, listen, send } from '../programs/line-socket.js';
import { JobFiles } from './job-files.js';
import { type Instruction, type Report, SOCKET_NAME } from './supervisor/messages.js';

const SUPERVISOR = installed('dist/apps/runner/src/jobs/supervisor/main.js');
const DIAL_INTERVAL_MS = 10;

interface Connection {
  socket: Socket;
  /** The jobs that it had when it greeted us. */
  running: string[];
}

/** The runner's connection to its supervisor, which it starts when the first job needs one. */
@Injectable()
export class SupervisorLink implements OnModuleDestroy {
  readonly reports = new Subject<Exclude<Report, { type: 'hello' }>>();
  readonly broken = new Subject<void>();
  private readonly dialling = new Mutex();
  private connection?: Connection;
  private closed = false;

  constructor(private readonly files: JobFiles) {}

  /** Joins a supervisor that is already there, and returns the jobs that it has. */
  rejoin(): Promise<string[]> {
    return this.dialling.runExclusive(async () => (this.connection ?? (await this.dial()))?.running ?? []);
  }

  open(): Promise<void> {
    return this.dialling.runExclusive(async () => {
      if (this.connection ?? (await this.dial())) return;
      await rm(join(this.files.root, SOCKET_NAME), { force: true });
      const supervisor = await this.spawn();
      for (let alive = true; !(await this.dial());) {
        if (!alive || this.closed) throw new Error('The job supervisor ended as it started');
        alive = supervisor.exitCode === null && supervisor.signalCode === null;
        await sleep(DIAL_INTERVAL_MS);
      }
    });
  }

  /** False if there is no supervisor to hear it. */
  tell(instruction: Instruction): boolean {
    if (this.connection) send(this.connection.socket, instruction);
    return this.connection !== undefined;
  }

  onModuleDestroy(): void {
    this.closed = true;
    this.connection?.socket.destroy();
  }

  private async spawn(): Promise<ChildProcess> {
    // A small young generation keeps its memory flat under a flood of output.
    const supervisor = spawn(process.execPath, ['--max-semi-space-size=2', SUPERVISOR], {
      cwd: this.files.root,
      env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}` },
      detached: true,
      stdio: 'ignore',
    });
    supervisor.unref();
    await once(supervisor, 'spawn');
    return supervisor;
  }

  private async dial(): Promise<Connection | undefined> {
    const socket = await dial(join(this.files.root, SOCKET_NAME));
    if (!socket) return undefined;
    return new Promise((resolve) => {
      listen(socket, (message) => {
        const report = message as Report;
        if (this.closed) socket.destroy();
        else if (report.type === 'hello') resolve((this.connection = { socket, running: report.running }));
        else this.reports.next(report);
      });
      socket.on('close', () => {
        // Before the greeting, this is an idle supervisor that was just leaving.
        resolve(undefined);
        if (this.connection?.socket !== socket) return;
        this.connection = undefined;
        if (!this.closed) this.broken.next();
      });
    });
  }
}
