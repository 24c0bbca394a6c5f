import { BrowserAction, DomainError, actOnPage, closePage, recovery } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { ElementId, PageFields, TREE_BYTES, pageFields, pageOf } from '../pages.js';

const Side = z.int().min(200).max(2560).optional();

const FIELDS = {
  url: z.string().trim().min(1).max(8192).optional(),
  element_id: ElementId,
  text: z.string().max(16_384).optional(),
  option: z.string().max(4096).optional(),
  key: z.string().min(1).max(60).optional(),
  width: Side,
  height: Side,
};

const NEEDS: Record<string, (keyof typeof FIELDS | 'operations')[] | undefined> = {
  navigate: ['url'],
  click: ['element_id'],
  hover: ['element_id'],
  input_text: ['element_id', 'text'],
  select_option: ['element_id', 'option'],
  key: ['key'],
  wait_for: ['text'],
  resize: ['width'],
  batch: ['operations'],
};

function requireFields(step: { action: string } & Record<string, unknown>, context: z.RefinementCtx): void {
  for (const field of NEEDS[step.action] ?? []) {
    if (step[field] === undefined)
      context.addIssue({ code: 'custom', path: [field], message: `${step.action} needs it` });
  }
  if (step.operations !== undefined && step.action !== 'batch')
    context.addIssue({ code: 'custom', path: ['operations'], message: 'only for action=batch' });
}

const BatchedAction = z.strictObject({ action: BrowserAction, ...FIELDS }).superRefine(requireFields);

const spec = defineTool({
  name: 'control_browser',
  aliases: ['browser_act'],
  description:
    "Use the project's dev server in a headless browser: start with navigate. Returns the page's accessibility tree, or what changed in it, and new console and network errors. element_id is a ref from the tree (e5) or a CSS selector. wait_for waits for text. batch takes several operations.",
  category: 'commands',
  listing: 'extended',
  scopes: ['job:run'],
  effect: 'command',
  target: 'project',
  input: z
    .strictObject({
      action: z.enum([...BrowserAction.options, 'batch', 'close_browser']),
      ...FIELDS,
      operations: z.array(BatchedAction).min(1).max(32).optional(),
    })
    .superRefine(requireFields),
  output: PageFields,
  // What is typed may be a password, so it stays out of the ledger.
  subject: (input) =>
    (input.operations ?? [input])
      .map(({ action, url, element_id }) => `${action} ${url ?? element_id ?? ''}`.trim())
      .join(', '),
});

@Tool(spec)
export class ControlBrowser {
  constructor(private readonly hub: RunnerHub) {}

  async run(
    { action, operations = [], ...fields }: Input<typeof spec>,
    call: ProjectCall,
  ): Promise<Output<typeof spec>> {
    if (action === 'close_browser') return this.hub.call(call.project, closePage, pageOf(call), call.signal);
    const given = action === 'batch' ? operations : [{ action, ...fields }];
    const steps = given.map(({ element_id: element, ...step }) => ({ ...step, element }));
    const request = { ...pageOf(call), steps, maxBytes: TREE_BYTES };
    const { failure, ...report } = await this.hub.call(call.project, actOnPage, request, call.signal);
    if (!failure) return pageFields(report, call);
    const { step, cause, next, host } = failure;
    const suggested_call = host && recovery('request_access', { ...call.selector, hosts: [host] });
    throw new DomainError('browser_failed', action === 'batch' ? `operations[${step}]: ${cause}` : cause, next, {
      stateChanged: step > 0 ? true : null,
      details: { ...pageFields(report, call), suggested_call },
    });
  }
}
