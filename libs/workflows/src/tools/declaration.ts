import { PlanningSlug } from '@farhand/protocol';
import { z } from 'zod';
import { ChildReport } from '../runs/run-state.js';

/** What the declarations of workflow-server's tools have in common. */
export const IN_SUITE = {
  suite: 'workflows',
  category: 'workflows',
  listing: 'default',
  scopes: ['runtime:read'],
  target: 'none',
  // All that they add to a project is a planning folder with the run's name in it, which the run's host admits.
  needsNoApproval: true,
} as const;

export const Name = z.string().min(1).max(200);
export const session_index = z.string().min(1).max(40);
export const AgentId = Name.refine((id) => !/\p{Cc}/u.test(id), 'use no control characters');
export const ContextTokens = z.int().min(1).describe('The size of your context window.');

export const Variables = z.record(
  z
    .string()
    .max(200)
    .regex(/^[A-Za-z_][\w-]*(\.[\w-]+){0,15}$/, 'use a name or a dotted path'),
  z.unknown(),
);

export const startArguments = {
  agent_id: AgentId.optional(),
  repo: z.string().max(500).optional().describe('owner/name'),
  context_mode: z
    .enum(['fresh', 'persistent'])
    .optional()
    .describe('persistent: one context does the whole run, so nothing is sent to it twice.'),
};

export const Slug = z.string().normalize().pipe(PlanningSlug);

export const Remarked = z.object({
  validation: z.object({ warnings: z.array(z.string()) }).optional(),
  children_completed: z.array(ChildReport).optional(),
});

/** A definition, as YAML or Markdown. */
export const Delivered = Remarked.extend({ text: z.string() });
