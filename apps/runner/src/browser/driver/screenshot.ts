import type { Frame, Locator, Page } from 'playwright-core';
import type { Order, PageStateInput } from './messages.js';
import { locate } from './steps.js';

/** Models refuse a much larger picture, or shrink it until nothing can be read. */
const MAX_HEIGHT = 4000;
const QUALITIES = [80, 50, 20];
const FIELDS = 'input:not([type=password]), textarea';

/** All the text that a page may be showing, in which the runner looks for secrets. */
export async function textOf(page: Page): Promise<string> {
  return (await Promise.all(shownFrames(page).map((frame) => frame.evaluate(visibleText)))).join('\n');
}

export async function screenshot(page: Page, order: Extract<Order, { type: 'screenshot' }>): Promise<PageStateInput> {
  const { element, fullPage, hide, maxBytes } = order;
  const mask = (await Promise.all(shownFrames(page).map((frame) => holdersOf(frame, hide)))).flat();
  const target = element === undefined ? undefined : await locate(page, element);
  const height = target
    ? ((await target.boundingBox())?.height ?? 0)
    : fullPage
      ? await page.evaluate(() => document.documentElement.scrollHeight)
      : 0;
  const isCut = height > MAX_HEIGHT;
  if (target && isCut) throw new Error(`That element is over ${MAX_HEIGHT} pixels high`);
  const clip = fullPage ? { x: 0, y: 0, width: page.viewportSize()?.width ?? 0, height: MAX_HEIGHT } : undefined;
  for (const quality of QUALITIES) {
    const options = { type: 'jpeg', quality, mask, maskColor: '#000', animations: 'disabled' } as const;
    const image = await (target ? target.screenshot(options) : page.screenshot({ ...options, fullPage, clip }));
    if (image.length <= maxBytes) return { url: page.url(), content: image.toString('base64'), isCut };
  }
  throw new Error(`The picture is over ${maxBytes} bytes`);
}

/** A frame that has not loaded, as a lazy one far down the page, would never answer. */
function shownFrames(page: Page): Frame[] {
  return page.frames().filter((frame) => frame.url() !== '');
}

/** The elements that show these values. Where one cannot be pinned down, that is the whole frame. */
async function holdersOf(frame: Frame, values: string[]): Promise<Locator[]> {
  const text = values.length > 0 ? await frame.evaluate(visibleText) : '';
  const holders: Locator[] = [];
  for (const value of values.filter((some) => text.includes(some))) {
    const fields = frame.locator(FIELDS);
    const filled = await fields.evaluateAll(
      (all: HTMLInputElement[], part) =>
        all.flatMap((field, at) => (`${field.value} ${field.placeholder}`.includes(part) ? at : [])),
      value,
    );
    const written = frame.getByText(value);
    const isFound = filled.length > 0 || (await written.count()) > 0;
    holders.push(...(isFound ? [written, ...filled.map((at) => fields.nth(at))] : [frame.locator('html')]));
  }
  return holders;
}

/** It runs in the page. */
function visibleText(): string {
  const texts = [document.documentElement.innerText];
  const roots: ParentNode[] = [document];
  for (const root of roots) {
    for (const element of root.querySelectorAll('*')) {
      const isField = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
      if (isField && element.checkVisibility() && element.type !== 'password')
        texts.push(element.value, element.placeholder);
      if (!element.shadowRoot) continue;
      roots.push(element.shadowRoot);
      texts.push(element.shadowRoot.textContent);
    }
  }
  return texts.join('\n');
}
