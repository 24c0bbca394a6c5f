import type { BrowserStep } from '@farhand/protocol';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Locator, Page } from 'playwright-core';

const REF = /^\[?(?:ref=)?((?:f\d+)?e\d+)\]?$/;
/** An element that is not ready by then is not about to be. */
const ELEMENT_MS = 5000;
/** A server that has just started takes a moment to listen, and to be reachable from the sandbox. */
const REFUSAL_PATIENCE_MS = 3000;
const KEYS =
  'Enter Tab Escape Backspace Delete ArrowUp ArrowDown ArrowLeft ArrowRight Home End PageUp PageDown Space Control Shift Alt Meta'.split(
    ' ',
  );
const OTHER_NAMES: Record<string, string> = {
  ctrl: 'control',
  cmd: 'meta',
  esc: 'escape',
  return: 'enter',
  up: 'arrowup',
  down: 'arrowdown',
  left: 'arrowleft',
  right: 'arrowright',
};

/** Takes a ref from a snapshot, or a CSS selector. */
export async function locate(page: Page, element: string): Promise<Locator> {
  const ref = REF.exec(element)?.[1];
  if (ref === undefined) return page.locator(`css=${element}`);
  const locator = page.locator(`aria-ref=${ref}`);
  // A ref that is gone never comes back, so there is nothing to wait for.
  if ((await locator.count().catch(() => 0)) === 0) throw new Error(`The page has no element ${ref}`);
  return locator;
}

export async function takeStep(page: Page, step: BrowserStep, deadline: number): Promise<unknown> {
  const { url = '', element, text = '', option = '', key = '', width, height } = step;
  const patiently = { timeout: Math.max(1, deadline - Date.now()) };
  const briefly = { timeout: Math.min(ELEMENT_MS, patiently.timeout) };
  const target = (): Promise<Locator> => locate(page, element ?? '');
  switch (step.action) {
    case 'navigate':
      return navigate(page, addressOf(url, page.url()), deadline);
    case 'reload':
      return page.reload({ ...patiently, waitUntil: 'domcontentloaded' });
    case 'back':
      return page.goBack({ ...patiently, waitUntil: 'commit' });
    case 'click':
      return (await target()).click(briefly);
    case 'hover':
      return (await target()).hover(briefly);
    case 'input_text':
      return (await target()).fill(text, briefly);
    case 'select_option':
      return (await target()).selectOption(option, briefly);
    case 'key':
      return element ? (await target()).press(keyNamed(key), briefly) : page.keyboard.press(keyNamed(key));
    case 'wait_for':
      return page
        .getByText(text)
        .filter({ visible: true })
        .first()
        .waitFor({ timeout: Math.min(3 * ELEMENT_MS, patiently.timeout) });
    case 'resize':
      return page.setViewportSize({ width: width ?? 1280, height: height ?? page.viewportSize()?.height ?? 720 });
  }
}

/** Takes an address as people write it: whole, without its scheme, or as a path on the open page's site. */
export function addressOf(given: string, current: string): string {
  const hasScheme = /^[a-z][\w+.-]*:(?!\d+(?:[/?#]|$))/i.test(given);
  const isRelative = /^[/?#]|^\.\.?\//.test(given);
  const [text, base] = isRelative ? [given, current] : [hasScheme ? given : `http://${given}`, undefined];
  const url = URL.canParse(text, base) ? new URL(text, base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error('That is not an http or https address');
  // Servers print this for "every address", and Chromium will not open it.
  if (url.hostname === '0.0.0.0' || url.hostname === '[::]') url.hostname = 'localhost';
  return url.href;
}

/** Takes `arrow_down`, `ctrl+a` and `ENTER` as well as Playwright's own names. */
export function keyNamed(given: string): string {
  return given.replace(/[^+]{2,}/g, (word) => {
    const plain = word.replace(/[_\s]/g, '').toLowerCase();
    return KEYS.find((name) => name.toLowerCase() === (OTHER_NAMES[plain] ?? plain)) ?? word.replace(/^f(?=\d)/, 'F');
  });
}

async function navigate(page: Page, url: string, deadline: number): Promise<unknown> {
  const giveUp = Math.min(deadline, Date.now() + REFUSAL_PATIENCE_MS);
  for (;;) {
    try {
      return await page.goto(url, { timeout: Math.max(1, deadline - Date.now()), waitUntil: 'domcontentloaded' });
    } catch (error) {
      // Chromium's error page is still on its way, and would interrupt the next navigation.
      if (String(error).includes('net::'))
        await page.waitForURL(/^chrome-error:/, { timeout: 1000 }).catch(() => undefined);
      if (!String(error).includes('ERR_CONNECTION_REFUSED') || Date.now() > giveUp) throw error;
      await sleep(300);
    }
  }
}
