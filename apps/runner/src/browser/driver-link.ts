import { createInterface } from 'node:readline';
import { within } from '../pacing/time-limits.js';
import { asLine } from '../programs/line-socket.js';
import type { Program, RunningProgram } from '../programs/program.js';
import { type Order, Reply, type Request, type PageState, type Trouble } from './driver/messages.js';

/** The driver keeps to a request's deadline itself, unless it is stuck or still starting. */
const OVERRUN_MS = 1500;
const MAX_COMPLAINT_LENGTH = 20_000;

export type Answer = { sight: PageState } | { trouble: Trouble | { kind: 'late' | 'ended'; message: string } };

/** One driver's process, and the requests that wait for it. */
export class DriverLink {
  hasEnded = false;
  private readonly process: RunningProgram;
  private readonly waiting = new Map<number, (answer: Answer) => void>();
  private readonly ended: Promise<Answer>;
  private requests = 0;
  private complaint = '';

  constructor(readonly program: Program) {
    this.process = program.start();
    const { stdin, stdout, stderr, exited } = this.process;
    stdin.on('error', () => undefined);
    stderr.on(
      'data',
      (chunk: Buffer) => (this.complaint = (this.complaint + chunk.toString()).slice(0, MAX_COMPLAINT_LENGTH)),
    );
    createInterface(stdout).on('line', (line) => this.hear(line));
    this.ended = exited.then(() => {
      this.hasEnded = true;
      return { trouble: { kind: 'ended', message: this.complaint } };
    });
  }

  async ask(visitor: string, order: Order, deadline: number): Promise<Answer> {
    const request: Request = { id: ++this.requests, visitor, deadline, order };
    const answered = new Promise<Answer>((resolve) => this.waiting.set(request.id, resolve));
    this.process.stdin.write(asLine(request));
    const answer = await within(deadline - Date.now() + OVERRUN_MS, Promise.race([answered, this.ended]));
    this.waiting.delete(request.id);
    return answer ?? { trouble: { kind: 'late', message: '' } };
  }

  async stop(): Promise<void> {
    this.hasEnded = true;
    this.process.stdin.end();
    await within(OVERRUN_MS, this.ended);
    await this.process.end();
  }

  private hear(line: string): void {
    try {
      const reply = Reply.parse(JSON.parse(line));
      this.waiting.get(reply.id)?.(reply);
    } catch {
      // What is not a reply answers nothing, and its request runs out of time.
    }
  }
}
