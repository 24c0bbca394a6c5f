// The process that reads one document. The file is its standard input, and the request is its argument.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { limitInflation } from './inflation.js';
import { MAX_DOCUMENT_MIB } from './limits.js';
import { type Answer, type Part, type Request, type Sections, Unreadable } from './messages.js';

/** After either, the sections so far are sent, and the caller asks for the rest. */
const ENOUGH_MS = 5000;
const ENOUGH_LENGTH = 4_000_000;

async function open({ kind, encoding, margin }: Request): Promise<Sections> {
  const bytes = readFileSync(0);
  if (kind === 'pdf') return (await import('./pdf.js')).pdfPages(bytes, margin);
  return (await import('./notebook.js')).notebookCells(new TextDecoder(encoding).decode(bytes), margin);
}

async function answer(request: Request): Promise<Answer> {
  const document = await open(request);
  const sections: Part[][] = [];
  let [lines, length, sent] = [0, 0, 0];
  for (let number = request.first; number <= Math.min(request.last, document.total); number++) {
    const parts = await document.read(number);
    sections.push(parts);
    const shown = parts.map(({ text, from, to }) => text.slice(from, to)).join('');
    if (lines + 1 >= request.startLine) length += shown.length;
    lines += shown.split('\n').length - 1;
    sent += parts.reduce((sum, { text }) => sum + text.length, 0);
    if (length > request.length || sent > ENOUGH_LENGTH || performance.now() > ENOUGH_MS) break;
  }
  return { total: document.total, sections };
}

function finish(result: Answer): void {
  process.send?.(result, () => process.exit());
}

limitInflation(() => finish({ exceeded: `inflates to over ${MAX_DOCUMENT_MIB} MiB` }));
await once(new Worker(new URL('watchdog.worker.js', import.meta.url)), 'message');
const result = await answer(JSON.parse(process.argv[2] ?? '') as Request).catch((error: unknown): Answer => {
  if (error instanceof Unreadable) return { unreadable: error.message };
  throw error;
});
finish(result);
