import { afterAll, describe } from '@jest/globals';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Browser,
  type BrowserContextOptions,
  type Locator,
  type Page,
  type Request,
  chromium,
} from 'playwright-core';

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
  /** With SCREENSHOTS naming a folder, saves the page there in both themes, and at a phone's width. */
  const shot = async (name: string) => {
    const [folder, usual] = [process.env.SCREENSHOTS, page.viewportSize()];
    if (!folder) return;
    for (const [width, colorScheme] of [
      [390, 'dark'],
      [1280, 'dark'],
      [390, 'light'],
      [1280, 'light'],
    ] as const) {
      await page.setViewportSize({ width, height: 800 });
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: join(folder, `${name}-${width}-${colorScheme}.png`), fullPage: true });
    }
    await page.setViewportSize(usual);
  };
  return Object.assign(page, { problems, shot });
}

export const press = (within: Page | Locator, name: string) =>
  within.getByRole('button', { name, exact: true }).click();

/** Waits until the text is on the page. */
export const shows = (within: Page | Locator, text: string) => within.getByText(text).first().waitFor();

/** Two clicks on one spot, between which the server has time to act on the first. Gives the number of changes sent. */
export async function doubleClick(page: Page, button: Locator, isSlow = false) {
  const posts: string[] = [];
  const note = (request: Request) => request.method() === 'GET' || posts.push(request.url());
  page.on('request', note);
  await button.hover();
  const link = await page.context().newCDPSession(page);
  const delay = (latency: number) =>
    link.send('Network.emulateNetworkConditions', {
      offline: false,
      latency,
      downloadThroughput: -1,
      uploadThroughput: -1,
    });
  await link.send('Network.enable');
  await delay(isSlow ? 600 : 0);
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await sleep(200);
  }
  await delay(0);
  page.off('request', note);
  return posts.length;
}
