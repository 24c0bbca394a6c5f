// The browser's driver. It runs in the project's sandbox with the Chromium that it starts, so whatever a page can
// make either of them do is confined. It ends with its input.
import { createInterface } from 'node:readline';
import { within } from '../../pacing/time-limits.js';
import { asLine } from '../../programs/line-socket.js';
import { newContext, startChromium } from './chromium.js';
import type { Request, PageStateInput, Trouble } from './messages.js';
import { Visit } from './visit.js';

const MAX_VISITS = 8;

type Answer = { sight: PageStateInput } | { trouble: Trouble };

const [executable = '', confinement] = process.argv.slice(2);
const started = startChromium(executable, confinement === 'confined');
/** The least recently used comes first. */
const visits = new Map<string, Visit>();

function end(visitor: string): void {
  visits
    .get(visitor)
    ?.close()
    .catch(() => undefined);
  visits.delete(visitor);
}

async function answer({ visitor, order, deadline }: Request): Promise<Answer> {
  const browser = await started.catch((error: unknown) => String(error));
  if (typeof browser === 'string') return { trouble: { kind: 'no_start', message: browser } };
  if (order.type === 'close') {
    end(visitor);
    return { sight: {} };
  }
  const known = visits.get(visitor);
  const opens = order.type === 'act' && order.steps.find(({ action }) => action !== 'resize')?.action === 'navigate';
  if (!known?.isOpen && !opens) return { trouble: { kind: 'no_page', message: '' } };
  const visit = known ?? new Visit(await newContext(browser));
  visits.delete(visitor);
  visits.set(visitor, visit);
  for (const old of [...visits.keys()].slice(0, -MAX_VISITS)) end(old);
  const sight = await within(deadline - Date.now(), visit.follow(order, deadline)).catch((error: unknown) => {
    // Unless an element was waited for, only a page that has stopped answering makes a look at it time out.
    if ((error as Error).name === 'TimeoutError' && !('element' in order)) return undefined;
    throw error;
  });
  if (sight) return { sight };
  end(visitor);
  return { trouble: { kind: 'hung', message: '' } };
}

started.then(
  (browser) => browser.on('disconnected', () => process.exit(0)),
  () => undefined,
);
createInterface(process.stdin)
  .on('line', (line) => {
    const request = JSON.parse(line) as Request;
    void answer(request)
      .catch((error: unknown): Answer => ({ trouble: { kind: 'failed', message: (error as Error).message } }))
      .then((reply) => process.stdout.write(asLine({ id: request.id, ...reply })));
  })
  // Playwright then ends Chromium, and deletes its profile.
  .on('close', () => process.exit(0));
