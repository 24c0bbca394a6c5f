import type { BrowserStep, PageAspect } from '@farhand/protocol';
import { setTimeout as sleep } from 'node:timers/promises';
import type { BrowserContext, Page } from 'playwright-core';
import { Journal } from './journal.js';
import type { Order, PageStateInput } from './messages.js';
import { screenshot, textOf } from './screenshot.js';
import { locate, takeStep } from './steps.js';

/** Steps stop this long before the answer is due, to leave time for a look at the page. */
const REPORT_MS = 2500;
const MAX_CONTENT_LENGTH = 2_000_000;
const MAX_PAGES = 5;
const FRAME_MS = 2000;

/** One visitor's cookies, storage and pages. The newest page is the open one, so a link that opens a tab is followed. */
export class Visit {
  private readonly journal: Journal;

  constructor(private readonly context: BrowserContext) {
    this.journal = new Journal(context);
    context.on('page', (page) => {
      page.on('crash', () => void page.close().catch(() => undefined));
      page.on('download', (download) => this.journal.note('network', `download, not kept: ${download.url()}`, true));
      for (const old of context.pages().slice(0, -MAX_PAGES)) void old.close().catch(() => undefined);
    });
  }

  get isOpen(): boolean {
    return this.context.pages().length > 0;
  }

  async follow(order: Exclude<Order, { type: 'close' }>, deadline: number): Promise<PageStateInput> {
    this.context.setDefaultTimeout(Math.max(1, deadline - Date.now() - REPORT_MS / 2));
    switch (order.type) {
      case 'act':
        return this.act(order.steps, deadline - REPORT_MS);
      case 'read':
        return this.read(order.aspect, order.element);
      case 'text':
        return { content: await textOf(await this.page()) };
      case 'screenshot':
        return screenshot(await this.page(), order);
    }
  }

  close(): Promise<void> {
    return this.context.close();
  }

  private async page(): Promise<Page> {
    return this.context.pages().at(-1) ?? this.context.newPage();
  }

  private async act(steps: BrowserStep[], deadline: number): Promise<PageStateInput> {
    let failure: PageStateInput['failure'];
    if (steps[0]?.action === 'navigate' || steps[0]?.action === 'reload') this.journal.clear();
    for (const [at, step] of steps.entries()) {
      try {
        if (Date.now() >= deadline) throw new Error("The call's time ran out before this step");
        await takeStep(await this.page(), step, deadline);
        await this.journal.settle(deadline);
      } catch (error) {
        failure = { step: at, message: (error as Error).message };
        break;
      }
    }
    return { ...(await this.read('snapshot')), failure };
  }

  private async read(aspect: PageAspect, element?: string): Promise<PageStateInput> {
    const page = await this.page();
    const entries = (kind: 'console' | 'network'): string[] => {
      if (aspect === 'snapshot') return this.journal.read(kind, 'new problems');
      if (aspect === 'diagnostics') return this.journal.read(kind, 'problems');
      return aspect === kind ? this.journal.read(kind, 'all') : [];
    };
    const content = aspect === 'snapshot' ? await this.tree(page, element) : undefined;
    return {
      url: page.url(),
      title: await page.title(),
      content,
      console: entries('console'),
      network: entries('network'),
    };
  }

  private async tree(page: Page, element?: string): Promise<string | undefined> {
    if (!/^(?:https?|blob):/.test(page.url())) return undefined;
    // A snapshot with refs waits for every frame. One without is better than none.
    if (!(await loadFrames(page))) return (element === undefined ? page : await locate(page, element)).ariaSnapshot();
    const part = element === undefined ? undefined : await (await locate(page, element)).ariaSnapshot({ mode: 'ai' });
    // Only the refs of the latest snapshot work, so that must be the whole page's.
    const whole = await page.ariaSnapshot({ mode: 'ai' });
    const tree = part ?? whole;
    return tree.length > MAX_CONTENT_LENGTH ? tree.slice(0, tree.lastIndexOf('\n', MAX_CONTENT_LENGTH) + 1) : tree;
  }
}

/** Has lazy frames load now. False if one of them, or any other, is still without a document a moment later. */
async function loadFrames(page: Page): Promise<boolean> {
  const isLoaded = (): boolean => page.frames().every((frame) => frame.url() !== '');
  if (isLoaded()) return true;
  for (const frame of page.frames().filter((some) => some.url() !== '')) {
    await frame.locator('iframe[loading]').evaluateAll((all) => {
      for (const lazy of all) lazy.removeAttribute('loading');
    });
  }
  for (const end = Date.now() + FRAME_MS; !isLoaded() && Date.now() < end;) await sleep(50);
  return isLoaded();
}
