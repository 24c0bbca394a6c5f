import { DomainError, PageAspect, SCREENSHOT_TYPE, observePage, takeScreenshot, unlessEmpty } from '@farhand/protocol';
import { Screenshots } from '@farhand/review';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { ElementId, PageFields, TREE_BYTES, pageFields, pageOf } from '../pages.js';

const spec = defineTool({
  name: 'observe_browser',
  aliases: ['browser_observe'],
  description:
    "Look at the page that control_browser opened: its accessibility tree (snapshot), console, network, the errors of both (diagnostics), or a screenshot. element_id narrows a snapshot or screenshot. A screenshot with a caption is shown to the reviewer of the session's next finish.",
  category: 'commands',
  listing: 'extended',
  scopes: ['project:read'],
  scopesOf: ({ caption }) => (caption ? ['project:read', 'job:run'] : ['project:read']),
  effect: 'record',
  effectOf: ({ caption }) => (caption === undefined ? 'read' : 'record'),
  target: 'project',
  input: z
    .strictObject({
      action: z.enum([...PageAspect.options, 'screenshot']).default('snapshot'),
      element_id: ElementId,
      start_line: z.int().min(1).default(1),
      full_page: z.boolean().default(false),
      caption: z.string().trim().min(1).max(200).optional(),
    })
    .refine(({ action, caption }) => caption === undefined || action === 'screenshot', {
      path: ['caption'],
      error: 'only for action=screenshot',
    }),
  output: PageFields.extend({ image: z.object({ mime_type: z.string(), data: z.string() }).optional() }),
  subject: ({ action }) => action,
});

@Tool(spec)
export class ObserveBrowser {
  constructor(
    private readonly hub: RunnerHub,
    private readonly screenshots: Screenshots,
  ) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { action: aspect, element_id: element, start_line: startLine } = input;
    if (aspect === 'screenshot') return this.screenshot(input, call);
    const request = { ...pageOf(call), aspect, element, startLine, maxBytes: 2 * TREE_BYTES };
    const fields = pageFields(await this.hub.call(call.project, observePage, request, call.signal), call, element);
    return fields.snapshot_text || fields.console || fields.network
      ? fields
      : { ...fields, note: 'There is nothing to show.' };
  }

  private async screenshot(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { project, evidenceSession: session, signal } = call;
    if (input.caption !== undefined && !session)
      throw new DomainError(
        'invalid_arguments',
        "A caption is for a session's revision.",
        'Give session_id, or leave it out.',
      );
    const request = { ...pageOf(call), element: input.element_id, fullPage: input.full_page, caption: input.caption };
    const { url, caption, data, isCut, isMasked } = await this.hub.call(project, takeScreenshot, request, signal);
    if (caption && session) await this.screenshots.keep({ ...call, session }, { caption, url, data });
    const notes = [
      caption && 'The next finish shows it to the reviewer.',
      isCut && 'The page goes on below.',
      isMasked && 'Secrets are painted over.',
    ].filter(Boolean);
    return { url, note: unlessEmpty(notes)?.join(' '), image: { mime_type: SCREENSHOT_TYPE, data } };
  }
}
