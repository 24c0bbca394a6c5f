import { setTimeout as sleep } from 'node:timers/promises';
import type { BrowserContext, Request } from 'playwright-core';

const MAX_ENTRIES = 200;
/** Longer than any secret, which the runner must see whole in order to mask it. */
const MAX_ENTRY_LENGTH = 20_000;
const QUIET_MS = 200;
const MAX_SETTLE_MS = 2000;

type Kind = 'console' | 'network';

interface Entry {
  kind: Kind;
  text: string;
  isProblem: boolean;
  isReported?: boolean;
}

/** What a visitor's pages have logged and fetched. */
export class Journal {
  private entries: Entry[] = [];
  private readonly pending = new Set<Request>();
  private busyAt = 0;

  constructor(context: BrowserContext) {
    context.on('console', (message) => {
      // The network's entry says the same, with the address.
      if (message.text().startsWith('Failed to load resource')) return;
      const { url, lineNumber } = message.location();
      const isProblem = ['error', 'warning', 'assert'].includes(message.type());
      const place = isProblem && url ? ` (${url}:${lineNumber + 1})` : '';
      this.note('console', `${message.type()}: ${message.text()}${place}`, isProblem);
    });
    context.on('weberror', (event) => {
      const { name, message, stack = '' } = event.error();
      const place = /^\s+(at .*)$/m.exec(stack)?.[1] ?? '';
      this.note('console', `uncaught ${name}: ${message} ${place}`, true);
    });
    context.on('dialog', (dialog) => {
      this.note('console', `${dialog.type()} dialog, accepted: ${dialog.message()}`, true);
      dialog.accept(dialog.defaultValue()).catch(() => undefined);
    });
    context.on('request', (request) => {
      if (request.resourceType() !== 'eventsource') this.pending.add(request);
    });
    context.on('response', (response) =>
      this.noteRequest(response.request(), response.status(), response.status() >= 400),
    );
    context.on('requestfinished', (request) => this.finish(request));
    context.on('requestfailed', (request) => {
      this.finish(request);
      const cause = request.failure()?.errorText ?? 'failed';
      // Leaving a page aborts what it was still fetching.
      if (cause !== 'net::ERR_ABORTED') this.noteRequest(request, cause, true);
    });
  }

  note(kind: Kind, text: string, isProblem: boolean): void {
    this.entries.push({ kind, text: text.slice(0, MAX_ENTRY_LENGTH), isProblem });
    // A flood of ordinary entries pushes out no problem.
    const alike = this.entries.filter((entry) => entry.kind === kind && entry.isProblem === isProblem);
    if (alike.length > MAX_ENTRIES) this.entries = this.entries.filter((entry) => entry !== alike[0]);
  }

  clear(): void {
    this.entries = [];
  }

  read(kind: Kind, which: 'all' | 'problems' | 'new problems'): string[] {
    const chosen = this.entries.filter(
      (entry) =>
        entry.kind === kind && (which === 'all' || (entry.isProblem && (which === 'problems' || !entry.isReported))),
    );
    for (const entry of chosen) entry.isReported = true;
    return chosen.map(({ text }) => text);
  }

  /** Waits until the page has fetched what an action made it ask for. A request that stays open is waited for once. */
  async settle(deadline: number): Promise<void> {
    this.busyAt = Date.now();
    const end = Math.min(deadline, this.busyAt + MAX_SETTLE_MS);
    while (Date.now() < end && (this.pending.size > 0 || Date.now() < this.busyAt + QUIET_MS)) await sleep(25);
    this.pending.clear();
  }

  private finish(request: Request): void {
    if (this.pending.delete(request)) this.busyAt = Date.now();
  }

  private noteRequest(request: Request, outcome: number | string, isProblem: boolean): void {
    this.note('network', `${outcome} ${request.method()} ${request.url()}`, isProblem);
  }
}
