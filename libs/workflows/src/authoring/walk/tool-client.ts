import { DomainError } from '@farhand/protocol';
import type { ToolInvoker, ToolResult } from '@farhand/tooling';
import { parse } from 'yaml';
import { SEPARATOR } from '../../delivery/pack-activity.js';
import { LOCAL_CALLER } from '../../local/local-workflows.module.js';
import { textsOf } from '../../mcp.js';

type Args = Record<string, unknown>;

/** What a robot needs of a delivery. */
export interface Delivery {
  characters: number;
  mayContinue: boolean;
  inlinedSteps: string[];
  inlinedResources: string[];
  resourceRefs: string[];
}

interface Head {
  batch?: { may_continue: boolean };
  step_techniques?: Args;
  resource_refs?: string[];
}

/** Calls the real tools, and counts the characters that a model would read. */
export class ToolClient {
  readonly tally: Record<string, { calls: number; characters: number }> = {};
  defaults: Args = {};

  constructor(private readonly invoker: ToolInvoker) {}

  async try(tool: string, args: Args): Promise<ToolResult> {
    const { result } = await this.invoker.invoke(tool, { ...this.defaults, ...args }, LOCAL_CALLER);
    const tally = (this.tally[tool] ??= { calls: 0, characters: 0 });
    tally.calls++;
    tally.characters += textsOf(result).join('').length;
    return result;
  }

  async call(tool: string, args: Args = {}): Promise<Args> {
    const result = await this.try(tool, args);
    if (result.success) return result.output;
    throw refusal(tool, result);
  }

  async fetch(tool: string, args: Args = {}): Promise<Delivery> {
    const text = String((await this.call(tool, args)).text);
    const head = (tool === 'get_resource' ? {} : parse(text.split(SEPARATOR, 1).join())) as Head;
    return {
      characters: text.length,
      mayContinue: head.batch?.may_continue ?? true,
      inlinedSteps: Object.keys(head.step_techniques ?? {}),
      inlinedResources: [...text.matchAll(/^resource_id: (.+)$/gm)].map(([, ref = '']) => ref),
      resourceRefs: head.resource_refs ?? [],
    };
  }
}

export function refusal(tool: string, { error, output }: { error: string; output: Args }): DomainError {
  return new DomainError('workflow_invalid', `${tool} was refused: ${error}`, '', { details: output });
}
