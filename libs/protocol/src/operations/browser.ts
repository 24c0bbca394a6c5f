import { z } from 'zod';
import { defineOperation } from '../operation.js';

export const SCREENSHOT_TYPE = 'image/jpeg';
export const MAX_SCREENSHOT_BYTES = 1024 * 1024;

export const BrowserAction = z.enum([
  'navigate',
  'reload',
  'back',
  'click',
  'hover',
  'input_text',
  'select_option',
  'key',
  'wait_for',
  'resize',
]);
export type BrowserAction = z.infer<typeof BrowserAction>;

/** Each action reads the fields that it needs. */
export const BrowserStep = z.object({
  action: BrowserAction,
  url: z.string().optional(),
  /** A ref from a snapshot, or a CSS selector. */
  element: z.string().optional(),
  text: z.string().optional(),
  option: z.string().optional(),
  key: z.string().optional(),
  width: z.int().optional(),
  height: z.int().optional(),
});
export type BrowserStep = z.infer<typeof BrowserStep>;

const OnPage = z.object({
  /** Each visitor has a page, cookies and storage of their own. */
  visitor: z.string().max(300),
  waitMs: z.int().min(0),
});

export const PageReport = z.object({
  url: z.string(),
  title: z.string(),
  /** The accessibility tree, or a part of it. */
  snapshot: z.string().optional(),
  /** In place of the tree, where few of its lines differ from those last shown. Empty if none does. */
  changes: z.string().optional(),
  /** Where the tree goes on, if it was cut. */
  nextLine: z.int().optional(),
  console: z.array(z.string()),
  network: z.array(z.string()),
});
export type PageReport = z.infer<typeof PageReport>;

/** Takes the steps in order, as far as the first that fails, and reports the page with its new problems. */
export const actOnPage = defineOperation({
  name: 'browser.act',
  scope: 'project',
  effect: 'once',
  input: OnPage.extend({ steps: z.array(BrowserStep), maxBytes: z.int() }),
  output: PageReport.extend({
    failure: z
      .object({
        step: z.int(),
        cause: z.string(),
        next: z.string(),
        /** A host that the sandbox may have refused. */
        host: z.string().optional(),
      })
      .optional(),
  }),
});

export const PageAspect = z.enum(['snapshot', 'console', 'network', 'diagnostics']);
export type PageAspect = z.infer<typeof PageAspect>;

export const observePage = defineOperation({
  name: 'browser.read',
  scope: 'project',
  effect: 'read',
  input: OnPage.extend({
    aspect: PageAspect,
    element: z.string().optional(),
    startLine: z.int().min(1),
    maxBytes: z.int(),
  }),
  output: PageReport,
});

export const takeScreenshot = defineOperation({
  name: 'browser.screenshot',
  scope: 'project',
  effect: 'read',
  input: OnPage.extend({ element: z.string().optional(), fullPage: z.boolean(), caption: z.string().optional() }),
  output: z.object({
    url: z.string(),
    /** Masked. */
    caption: z.string().optional(),
    /** A JPEG. */
    data: z.base64().max(Math.ceil(MAX_SCREENSHOT_BYTES / 3) * 4),
    /** The page goes on below the picture. */
    isCut: z.boolean(),
    /** Parts that showed a secret were painted over. */
    isMasked: z.boolean(),
  }),
});

export const closePage = defineOperation({
  name: 'browser.close',
  scope: 'project',
  effect: 'repeatable',
  input: OnPage,
  output: z.object({}),
});
