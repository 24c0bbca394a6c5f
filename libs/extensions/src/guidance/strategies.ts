import type { GuidanceProfile, RegisteredTool } from '@farhand/tooling';
import { z } from 'zod';
import { CELL_KINDS, CELL_LIMITS, powerNeededBy } from '../code-mode/cell-rules.js';

/** Not in the default list, but the advice names it. */
const WAIT_TOOL = 'wait_for_job_readiness';

const ADVICE: Record<GuidanceProfile, string> = {
  direct: 'Use the simplest tool that does the job, and put independent reads or searches in one call.',
  host_code_mode: `Script the calls, preferring a tool's own batch to parallel calls. Follow only mechanically_followable follow-ups, wait for all blocking jobs with one ${WAIT_TOOL}, and return when a result needs judgement.`,
  code_mode: `Put dependent reads in one cell, and pass to text() only what you need. In a cell, await tools.NAME(args) gives {success, output, error}; at most ${CELL_LIMITS.calls} calls. Each kind of cell adds to the one before. Observe jobs and read the final diff outside cells.`,
};

interface ToolHint {
  tool: string;
  concurrency: 'parallel' | 'sequential';
  /** The argument that takes several items, and how many. */
  batch?: string;
  /** It may answer with a job that is still running. */
  may_pend?: true;
}

/** The advice for one kind of host. What it says of single tools comes from their declarations. */
export function strategyFor(profile: GuidanceProfile, tools: RegisteredTool[]): Record<string, unknown> {
  const strategy = { profile, advice: ADVICE[profile] };
  if (profile === 'direct') return strategy;
  if (profile === 'code_mode') return { ...strategy, cells: cellsAmong(tools) };
  const common = tools.filter(({ spec }) => spec.listing === 'default' || spec.name === WAIT_TOOL);
  return { ...strategy, host_orchestration: { tools: common.map(hintFor) } };
}

function hintFor(tool: RegisteredTool): ToolHint {
  const { name, effect, output } = tool.spec;
  const { properties, required = [] } = tool.inputSchema('full');
  const batch = required.find((field) => properties[field]?.maxItems !== undefined);
  return {
    tool: name,
    concurrency: effect === 'read' ? 'parallel' : 'sequential',
    batch: batch && `${batch}[..${properties[batch]?.maxItems ?? 1}]`,
    may_pend: (output instanceof z.ZodObject && 'execution_state' in output.shape) || undefined,
  };
}

function cellsAmong(tools: RegisteredTool[]): Record<string, string[]> {
  const specs = tools.map(({ spec }) => spec);
  const usable = CELL_KINDS.filter(({ name }) => specs.some((spec) => spec.name === name));
  return Object.fromEntries(
    usable.map(({ name, powers }) => [
      name,
      specs.filter((spec) => powerNeededBy(spec) === powers.at(-1)).map((spec) => spec.name),
    ]),
  );
}
