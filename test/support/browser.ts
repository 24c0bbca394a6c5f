import { afterAll, describe } from '@jest/globals';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, type BrowserContextOptions, type Locator, type Page, chromium } from 'playwright-core';

const executablePath =
  process.env.CHROMIUM_PATH ??
  ['chromium', 'chromium-browser', 'google-chrome']
    .flatMap((name) => (process.env.PATH ?? '').split(delimiter).map((dir) => join(dir, name)))
    .find(existsSync);

let launched: Promise<Browser> | undefined;

afterAll(async () => (await launched)?.close());

/** `describe` for tests that need Chromium. Without it they are skipped, or fail when `CI` is set. */
export function describeInBrowser(name: string, tests: () => void) {
  if (executablePath) return describe(name, tests);
  const missing = 'Chromium is not on PATH: install it, or set CHROMIUM_PATH';
  if (process.env.CI) throw new Error(missing);
  console.warn(`Skipping "${name}". ${missing}.`);
  describe.skip(name, tests);
}

/** A page with cookies of its own, in the test file's one browser. `problems` gathers script errors and CSP refusals. */
export async function newPage(options: BrowserContextOptions = {}) {
  launched ??= chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  const page = await (await (await launched).newContext(options)).newPage();
  page.setDefaultTimeout(30_000);
  const problems: string[] = [];
  page.on('pageerror', ({ message }) => problems.push(message));
  page.on('console', (message) => {
    if (message.text().includes('Content Security Policy')) problems.push(message.text());
  });
  return Object.assign(page, { problems });
}

export const press = (within: Page | Locator, name: string) =>
  within.getByRole('button', { name, exact: true }).click();

/** Waits until the text is on the page. */
export const shows = (within: Page | Locator, text: string) => within.getByText(text).first().waitFor();
