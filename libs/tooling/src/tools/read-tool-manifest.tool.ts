import { z } from 'zod';
import { toolsFor } from '../catalogue/catalogue.js';
import { type RegisteredTool, ToolRegistry } from '../catalogue/tool-registry.js';
import { clamped, rare } from '../declaration/arguments.js';
import type { ToolCall } from '../declaration/tool-call.js';
import {
  CATEGORIES,
  type Category,
  type Input,
  type Output,
  Tool,
  type ToolSpec,
  defineTool,
} from '../declaration/tool.js';
import { GATEWAY_TOOL } from './call-runtime-tool.tool.js';

const among =
  (...categories: Category[]) =>
  ({ category }: ToolSpec): boolean =>
    categories.includes(category);

const INTENTS = {
  coding: among('sessions', 'files', 'navigation', 'commands', 'validation', 'review'),
  audit: (tool: ToolSpec) => tool.effect === 'read' && among('sessions', 'validation', 'review')(tool),
  exploration: (tool: ToolSpec) => tool.effect === 'read' && among('projects', 'files', 'navigation')(tool),
  release: among('checkpoints', 'artifacts', 'validation', 'review'),
  discovery: among('runtime', 'projects'),
};

const FLOWS = {
  change:
    'work_on_project > search_project_texts > read_files > edit_project_files > project_validate > show_changes > finish_coding_task',
  long_command: 'run_shell > observe_jobs > read_job_log',
  resume: 'list_sessions > read_session_handoff > work_on_project',
};

const spec = defineTool({
  name: 'read_tool_manifest',
  aliases: ['tool_manifest'],
  description:
    "Name every tool, or describe those matching query or category. tool_name gives one tool's full schema, rare arguments included.",
  category: 'runtime',
  listing: 'default',
  scopes: ['runtime:read'],
  effect: 'read',
  target: 'none',
  input: z.strictObject({
    tool_name: z.string().max(200).optional(),
    query: z.string().max(200).optional(),
    category: z.enum(CATEGORIES).optional(),
    intent: rare(z.enum(['coding', 'audit', 'exploration', 'release', 'discovery']).optional()),
    limit: rare(clamped(1, 200).default(50)),
    include_recommended_flows: rare(z.boolean().default(false)),
    include_risk_summary: rare(z.boolean().default(false)),
  }),
  output: z.object({
    name: z.string().optional(),
    aliases: z.array(z.string()).readonly().optional(),
    description: z.string().optional(),
    effect: z.string().optional(),
    scopes: z.array(z.string()).readonly().optional(),
    route: z.object({ primary: z.string(), fallback: z.string() }).optional(),
    input_schema: z.unknown().optional(),
    categories: z.record(z.string(), z.array(z.string())).optional(),
    tools: z.array(z.object({ name: z.string(), description: z.string() })).optional(),
    truncated: z.literal(true).optional(),
    recommended_flows: z.record(z.string(), z.string()).optional(),
    risk_summary: z.record(z.string(), z.array(z.string())).optional(),
  }),
});

@Tool(spec)
export class ReadToolManifest {
  constructor(private readonly registry: ToolRegistry) {}

  run(input: Input<typeof spec>, { principal }: ToolCall): Output<typeof spec> {
    const { tool_name, query, category, intent, limit } = input;
    if (tool_name) return describe(this.registry.get(tool_name));

    const words = query?.toLowerCase().split(/\s+/) ?? [];
    const found = toolsFor(this.registry.all(), 'all', principal)
      .map((tool) => tool.spec)
      .filter((tool) => (!category || tool.category === category) && (!intent || INTENTS[intent](tool)))
      .filter((tool) =>
        words.every((word) =>
          [tool.name, tool.aliases, tool.category, tool.description].join().toLowerCase().includes(word),
        ),
      );
    return {
      ...((query ?? category ?? intent)
        ? { tools: found.slice(0, limit), truncated: found.length > limit || undefined }
        : { categories: namesBy('category', found) }),
      recommended_flows: input.include_recommended_flows ? FLOWS : undefined,
      risk_summary: input.include_risk_summary ? namesBy('effect', found) : undefined,
    };
  }
}

function describe(tool: RegisteredTool): Output<typeof spec> {
  const { name, aliases, description, effect, scopes, listing } = tool.spec;
  const route =
    listing === 'default' ? { primary: name, fallback: GATEWAY_TOOL } : { primary: GATEWAY_TOOL, fallback: name };
  return { name, aliases, description, effect, scopes, route, input_schema: tool.inputSchema('full') };
}

function namesBy(trait: 'category' | 'effect', tools: ToolSpec[]): Record<string, string[]> {
  const groups: Record<string, string[]> = {};
  for (const tool of tools) (groups[tool[trait]] ??= []).push(tool.name);
  return groups;
}
