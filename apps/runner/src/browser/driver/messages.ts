// What the runner and the browser's driver say to each other, as JSON a line. The driver masks nothing, so it cuts
// nothing short enough to split a secret. It runs in the sandbox, so the runner checks what it says.
import type { BrowserStep, PageAspect } from '@farhand/protocol';
import { z } from 'zod';

export type Order =
  | { type: 'act'; steps: BrowserStep[] }
  | { type: 'read'; aspect: PageAspect; element?: string }
  | { type: 'text' }
  | { type: 'screenshot'; element?: string; fullPage: boolean; hide: string[]; maxBytes: number }
  | { type: 'close' };

export interface Request {
  id: number;
  visitor: string;
  /** When the answer is due, in epoch milliseconds. */
  deadline: number;
  order: Order;
}

export const PageState = z.object({
  url: z.string().default(''),
  title: z.string().default(''),
  /** The accessibility tree, or all the page's text, or a picture in base64. */
  content: z.string().optional(),
  isCut: z.boolean().default(false),
  console: z.array(z.string()).default([]),
  network: z.array(z.string()).default([]),
  failure: z.object({ step: z.int(), message: z.string() }).optional(),
});
export type PageState = z.infer<typeof PageState>;
export type PageStateInput = z.input<typeof PageState>;

export const Trouble = z.object({ kind: z.enum(['no_start', 'no_page', 'hung', 'failed']), message: z.string() });
export type Trouble = z.infer<typeof Trouble>;

export const Reply = z.union([
  z.object({ id: z.int(), sight: PageState }),
  z.object({ id: z.int(), trouble: Trouble }),
]);
export type Reply = z.infer<typeof Reply>;
