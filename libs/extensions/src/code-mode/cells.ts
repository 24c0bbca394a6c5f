import { DomainError, installed, unlessEmpty } from '@farhand/protocol';
import { type SessionCall, ToolInvoker, ToolRegistry } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { z } from 'zod';
import type { CellFault, CellOrder, FromCell, ToCell } from './cell-messages.js';
import { CELL_LIMITS, type Power } from './cell-rules.js';
import { CellSlots } from './cell-slots.js';
import { CellEffect, NestedCalls, refused } from './nested-calls.js';

/** Left for the error and the effects beside the text. */
const FRAME_BYTES = 6 * 1024;

export const CellResult = z.object({
  calls: z.int(),
  truncated: z.literal(true).optional(),
  effects: z.array(CellEffect).optional(),
  text: z.string(),
});
export type CellResult = z.infer<typeof CellResult>;

interface Cell {
  source: string;
  timeoutMs: number;
  powers: Power[];
}

interface Printed {
  lines: string[];
  truncated?: true;
}

const FAULTS: Record<CellFault, (message?: string) => DomainError> = {
  script: (message = '') => new DomainError('cell_failed', `The script failed: ${message}`, ''),
  memory: () =>
    new DomainError('cell_out_of_memory', `The cell needed over ${CELL_LIMITS.memoryMb} MiB.`, 'Keep less at once.'),
  calls: () => refused(`A cell makes at most ${CELL_LIMITS.calls} calls.`, 'Batch items in a call, or split the cell.'),
  arguments: () => refused("A call's arguments are over 2 MiB.", 'Send less.'),
};

/** Runs each script in a thread of its own, which is ended from here: no loop in it can hold up the server. */
@Injectable()
export class Cells {
  constructor(
    private readonly registry: ToolRegistry,
    private readonly invoker: ToolInvoker,
    private readonly slots: CellSlots,
  ) {}

  /** A cell that fails still reports what it printed and what it changed. */
  async run(cell: Cell, call: SessionCall): Promise<CellResult> {
    const nested = new NestedCalls(this.registry, this.invoker, cell.powers, call);
    const printed: Printed = { lines: [] };
    const fault = await this.slots.run(call, () => evaluate(cell, nested, printed, call));
    await Promise.race([nested.close(), call.signal.aborted || once(call.signal, 'abort')]);

    const result = {
      calls: nested.count,
      truncated: printed.truncated,
      effects: unlessEmpty(nested.effects.map(({ stateChanged, ...effect }) => effect)),
      text: printed.lines.join('\n'),
    };
    if (!fault) return result;
    const changes = nested.effects.map(({ stateChanged }) => stateChanged);
    const stateChanged = changes.includes(null) ? null : changes.includes(true);
    const next = stateChanged === false ? fault.next : 'Its effects stand: do not run it again as it is.';
    throw new DomainError(fault.kind, fault.message, next, {
      stateChanged,
      details: { ...result, ...(stateChanged !== false && { direct_retry_safe: false, recovery_kind: 'reconcile' }) },
    });
  }
}

/** Resolves once the thread has gone, to why the cell failed if it did. */
async function evaluate(
  { source, timeoutMs }: Cell,
  nested: NestedCalls,
  printed: Printed,
  { waitUntil, signal, maxResultBytes }: SessionCall,
): Promise<DomainError | undefined> {
  if (signal.aborted) return timedOut(0);
  const workerData: CellOrder = { source, maxTextBytes: maxResultBytes - FRAME_BYTES };
  const worker = new Worker(installed('dist/libs/extensions/src/code-mode/cell.worker.js'), {
    workerData,
    env: {},
    execArgv: [],
  });
  let timer: NodeJS.Timeout | undefined;
  let deadline = waitUntil;
  try {
    return await new Promise((resolve, reject) => {
      const allow = (ms: number): void => {
        clearTimeout(timer);
        deadline = Date.now() + ms;
        timer = setTimeout(() => resolve(timedOut(ms)), ms);
      };
      const forward = async ({ id, name, json }: Extract<FromCell, { type: 'call' }>): Promise<void> => {
        const result = await nested.make(name, JSON.parse(json), deadline);
        worker.postMessage({ id, json: JSON.stringify(result) } satisfies ToCell);
      };
      const stop = (error: unknown): void =>
        error instanceof DomainError ? resolve(error) : reject(new Error('A nested call failed.', { cause: error }));
      allow(waitUntil - Date.now());
      signal.addEventListener('abort', () => resolve(timedOut(timeoutMs)));
      worker.on('error', reject).on('message', (message: FromCell) => {
        if (timer === undefined) return;
        // The script's time does not include loading the engine.
        if (message.type === 'started') allow(Math.min(timeoutMs, waitUntil - Date.now()));
        else if (message.type === 'ended') resolve(message.fault && FAULTS[message.fault](message.message));
        else if (message.type === 'text') note(printed, message);
        else forward(message).catch(stop);
      });
    });
  } finally {
    clearTimeout(timer);
    timer = undefined;
    void nested.close();
    await worker.terminate();
  }
}

function note(printed: Printed, { text, cut }: Extract<FromCell, { type: 'text' }>): void {
  printed.lines.push(text);
  if (cut) printed.truncated = true;
}

function timedOut(ms: number): DomainError {
  return new DomainError(
    'cell_timeout',
    `The cell was ended after ${Math.max(0, ms)} ms.`,
    "Look for an endless loop, do less, or raise timeout_ms, which the host's budget caps.",
  );
}
