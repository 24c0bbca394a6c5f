import {
  DomainError,
  PluginTool,
  clip,
  describeIssues,
  errorMessage,
  jsonBytes,
  newId,
  sha256Url,
} from '@farhand/protocol';
import { Semaphore } from 'async-mutex';
import { z } from 'zod';
import type { ProviderSettings } from '../../config/extension-settings.js';
import type { Program } from '../../programs/program.js';
import { type Dialect, McpDialect, NativeDialect } from './dialects.js';
import { PluginProcess } from './plugin-process.js';

const MAX_TOOLS = 512;
const MAX_TOOL_BYTES = 64 * 1024;
const MAX_CALLS_HELD = 16;
/** A plugin that is slow to start, as under `npx`, may still have a short limit for its calls. */
const MIN_START_SECS = 20;

const ToolPage = z.object({
  tools: z.array(PluginTool.refine((tool) => jsonBytes(tool) <= MAX_TOOL_BYTES, 'is over 64 KiB')),
  nextCursor: z.string().nullish(),
});

/** One run of a plugin's program, from its start to its end. */
export class Connection {
  readonly process: PluginProcess;
  tools: PluginTool[] = [];

  private readonly instance = newId('');

  private readonly dialect: Dialect;
  private readonly turns: Semaphore;
  private readonly calls = new Set<Promise<unknown>>();
  private listing: Promise<unknown> = Promise.resolve();
  private relistQueued = false;

  constructor(
    private readonly settings: ProviderSettings,
    program: Program,
  ) {
    this.process = new PluginProcess(program);
    this.dialect = settings.protocol === 'mcp' ? new McpDialect(this.process) : new NativeDialect(this.process);
    this.turns = new Semaphore(this.dialect.callsAtOnce);
  }

  /** Shakes hands and learns the tools. Resolves to what went wrong, if anything did; the program has then ended. */
  async open(): Promise<string | undefined> {
    const { process, settings } = this;
    const secs = Math.max(settings.timeout_secs, MIN_START_SECS);
    const limit = setTimeout(() => void process.close(`did not answer within ${secs} s`), secs * 1000);
    let greeted = false;
    try {
      const hasTools = await this.dialect.greet(() => this.relist());
      greeted = true;
      if (hasTools) await (this.listing = this.listing.then(() => this.list()));
      return undefined;
    } catch (error) {
      const step = greeted ? 'tools/list' : 'initialize';
      await process.close(`failed at ${step}: ${clip(errorMessage(error).replace(/\s+/g, ' '), 200)}`);
      const mayBeMcp = !greeted && settings.protocol !== 'mcp' && process.ending?.startsWith('failed');
      return [
        `It ${process.ending ?? 'ended'}.`,
        ...(process.wroteStrayLines ? ['It wrote lines to stdout that are not JSON-RPC.'] : []),
        ...(mayBeMcp ? ['An MCP server needs protocol = "mcp".'] : []),
      ].join(' ');
    } finally {
      clearTimeout(limit);
    }
  }

  async idle(): Promise<void> {
    await Promise.allSettled(this.calls);
  }

  /** Resolves once a change of tools that the plugin has announced is known here. */
  async listed(): Promise<void> {
    await Promise.allSettled([this.listing]);
  }

  /** It is derived, so nothing need remember it. */
  revisionOf({ name, inputSchema, outputSchema }: PluginTool): string {
    const identity = JSON.stringify([this.instance, name, inputSchema, outputSchema]);
    return sha256Url(identity, 8);
  }

  /** Waits for its turn, and is sent at most once. */
  async call(tool: PluginTool, args: Record<string, unknown>): Promise<unknown> {
    this.dialect.checkArguments?.(tool, args);
    if (this.calls.size >= MAX_CALLS_HELD)
      throw new DomainError('plugin_busy', `The plugin has ${MAX_CALLS_HELD} calls under way.`, 'Retry shortly.');
    const call = this.turns.runExclusive(() => this.send(tool.name, args));
    this.calls.add(call);
    return call.finally(() => this.calls.delete(call));
  }

  private async send(name: string, args: Record<string, unknown>): Promise<unknown> {
    if (this.hasEnded())
      throw new DomainError(
        'stale_plugin_binding',
        'The plugin ended before this call was sent.',
        'Describe it again.',
      );
    const { timeout_secs: secs } = this.settings;
    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(), secs * 1000);
    try {
      return await this.dialect.request('tools/call', { name, arguments: args }, limit.signal);
    } catch (error) {
      if (limit.signal.aborted) {
        if (!(await this.dialect.survivesTimeout())) await this.process.close('stopped answering');
        throw outcomeUnknown(`did not answer within ${secs} s`);
      }
      if (this.process.ending) throw outcomeUnknown(this.process.ending);
      throw new DomainError('plugin_tool_failed', `The plugin refused: ${clip(errorMessage(error), 1000)}`, '', {
        stateChanged: null,
      });
    } finally {
      clearTimeout(timer);
    }
  }

  private hasEnded(): boolean {
    return this.process.ending !== undefined;
  }

  /** The tools that it had are no guide to those that it has, so a list that fails ends it. */
  private relist(): void {
    if (this.relistQueued) return;
    this.relistQueued = true;
    this.listing = this.listing
      .then(() => {
        this.relistQueued = false;
        return this.list();
      })
      .catch((error: unknown) => this.process.close(`failed at tools/list: ${clip(errorMessage(error), 200)}`));
  }

  private async list(): Promise<void> {
    const tools: PluginTool[] = [];
    let cursor: string | null | undefined;
    for (let pages = 0; pages === 0 || cursor; pages++) {
      const page = ToolPage.safeParse(await this.dialect.request('tools/list', cursor ? { cursor } : {}));
      if (!page.success) throw new Error(describeIssues(page.error));
      if (Math.max(pages, tools.length + page.data.tools.length) > MAX_TOOLS)
        throw new Error(`it has over ${MAX_TOOLS} tools`);
      tools.push(...page.data.tools);
      cursor = page.data.nextCursor;
    }
    if (new Set(tools.map(({ name }) => name)).size < tools.length) throw new Error('two tools have one name');
    this.tools = tools;
  }
}

function outcomeUnknown(why: string): DomainError {
  return new DomainError(
    'outcome_unknown',
    `The plugin ${why}, and the call may have taken effect.`,
    'Find out what it did before you repeat it.',
    { stateChanged: null, details: { execution_state: 'outcome_unknown', direct_retry_safe: false } },
  );
}
