import { z } from 'zod';

const Entry = z.object({
  id: z.string(),
  description: z.string().optional(),
  components: z.record(z.string(), z.string()).optional(),
});

export const TechniqueInput = Entry.extend({ default: z.string().optional() });
export type TechniqueInput = z.infer<typeof TechniqueInput>;

export const TechniqueOutput = Entry.extend({
  artifact: z
    .string()
    .regex(/^[^\s/\\]+\.[\w{}]+$/, 'an artifact is one file name with an extension')
    .optional(),
  audience: z.enum(['human', 'agent'], 'the audience is human or agent').optional(),
});
export type TechniqueOutput = z.infer<typeof TechniqueOutput>;

const ProtocolBlock = z.object({ title: z.string().optional(), steps: z.array(z.string()) });
export type ProtocolBlock = z.infer<typeof ProtocolBlock>;

/** What a technique's Markdown is read into. */
export const TechniqueBody = z.object({
  version: z.string(),
  capability: z.string().min(1),
  inputs: z.array(TechniqueInput),
  outputs: z.array(TechniqueOutput),
  protocol: z.array(ProtocolBlock),
  rules: z.record(z.string(), z.string()),
});
export type TechniqueBody = z.infer<typeof TechniqueBody>;
