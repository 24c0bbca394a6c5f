import {
  type InputOf,
  MAX_SCREENSHOT_BYTES,
  type OutputOf,
  PageReport,
  actOnPage,
  clip,
  closePage,
  jsonBytes,
  observePage,
  takeScreenshot,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import type { Masks } from '../masking/masks.js';
import type { Project } from '../projects/project.js';
import { Browsers } from './browsers.js';
import type { PageState } from './driver/messages.js';
import { explainFailure } from './failures.js';
import { changesBetween, compactTree, entriesWithin, linesWithin } from './page-text.js';

/** Of each of the two lists that stand beside a tree. */
const PROBLEM_BYTES = 1500;
const REMEMBERED_TREES = 32;

/** All that leaves the browser is masked here, before it is cut to size. */
@Injectable()
export class BrowserHandler {
  /** By project and visitor, the tree as it was last reported. */
  private readonly shown = new Map<string, string[]>();

  constructor(private readonly browsers: Browsers) {}

  @Handles(actOnPage)
  act(
    { steps, maxBytes, ...page }: InputOf<typeof actOnPage>,
    { project }: ProjectRequest,
  ): Promise<OutputOf<typeof actOnPage>> {
    const opens = steps.some(({ action }) => action === 'navigate');
    return this.browsers.use(project, { ...page, opens }, async ({ ask, masks }) => {
      const sight = await ask({ type: 'act', steps });
      const lines = treeIn(sight, masks);
      const before = this.remember(project, page.visitor, lines);
      const changes = before && lines && !opens ? changesBetween(before, lines) : undefined;
      const isBrief = changes !== undefined && jsonBytes(changes) <= maxBytes;
      const { failure } = sight;
      return {
        ...reportOf(sight, masks, PROBLEM_BYTES),
        ...(isBrief ? { changes } : lines && linesWithin(lines, 1, maxBytes)),
        failure: failure && { step: failure.step, ...explainFailure(masks.apply(failure.message)) },
      };
    });
  }

  @Handles(observePage)
  observe(request: InputOf<typeof observePage>, { project }: ProjectRequest): Promise<PageReport> {
    const { aspect, element, startLine, maxBytes } = request;
    return this.browsers.use(project, request, async ({ ask, masks }) => {
      const sight = await ask({ type: 'read', aspect, element });
      const lines = treeIn(sight, masks);
      if (!lines) return reportOf(sight, masks, maxBytes / 2);
      if (element === undefined) this.remember(project, request.visitor, lines);
      return { ...reportOf(sight, masks, PROBLEM_BYTES), ...linesWithin(lines, startLine, maxBytes) };
    });
  }

  @Handles(takeScreenshot)
  screenshot(
    request: InputOf<typeof takeScreenshot>,
    { project }: ProjectRequest,
  ): Promise<OutputOf<typeof takeScreenshot>> {
    const { element, fullPage, caption } = request;
    return this.browsers.use(project, request, async ({ ask, masks }) => {
      const { content: text = '' } = await ask({ type: 'text' });
      // The sandbox is told only of values that the page has already.
      const hide = [...new Set(masks.spansIn(text).map(({ start, end }) => text.slice(start, end)))];
      const {
        url,
        content = '',
        isCut,
      } = await ask({ type: 'screenshot', element, fullPage, hide, maxBytes: MAX_SCREENSHOT_BYTES });
      return {
        url: shortened(url, masks),
        caption: caption && masks.apply(caption),
        data: content,
        isCut,
        isMasked: hide.length > 0,
      };
    });
  }

  @Handles(closePage)
  async close(request: InputOf<typeof closePage>, { project }: ProjectRequest): Promise<OutputOf<typeof closePage>> {
    if (this.browsers.isRunning(project))
      await this.browsers.use(project, request, ({ ask }) => ask({ type: 'close' }));
    return {};
  }

  /** Returns the tree that this one replaces. */
  private remember({ root }: Project, visitor: string, lines?: string[]): string[] | undefined {
    const key = JSON.stringify([root, visitor]);
    const before = this.shown.get(key);
    this.shown.delete(key);
    if (lines) this.shown.set(key, lines);
    for (const old of [...this.shown.keys()].slice(0, -REMEMBERED_TREES)) this.shown.delete(old);
    return before;
  }
}

function treeIn({ content }: PageState, masks: Masks): string[] | undefined {
  return content === undefined ? undefined : compactTree(masks.apply(content));
}

function shortened(text: string, masks: Masks): string {
  return clip(masks.apply(text), 300);
}

function reportOf({ url, title, console, network }: PageState, masks: Masks, listBytes: number): PageReport {
  // An address on the page's own site needs only its path.
  const site = /^https?:\/\/[^/]+\//.exec(url)?.[0];
  const list = (entries: string[]): string[] =>
    entriesWithin(
      entries.map((entry) => masks.apply(entry)).map((entry) => (site ? entry.replaceAll(site, '/') : entry)),
      listBytes,
    );
  return { url: shortened(url, masks), title: shortened(title, masks), console: list(console), network: list(network) };
}
