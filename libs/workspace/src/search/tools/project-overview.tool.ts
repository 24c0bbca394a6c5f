import { firstThatFit, jsonBytes, surveyFolder, unlessEmpty } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, clamped, defineTool, rare } from '@farhand/tooling';
import { dirname } from 'node:path/posix';
import { z } from 'zod';
import { listSkipped } from '../query-output.js';
import { StartPath, timeAllowed } from '../query.js';

const SURVEY_SECS = 5;
const SUGGESTED_READS = 4;
const NOTE_BYTES = 1500;

const Paths = z.array(z.string()).optional();

const spec = defineTool({
  name: 'project_overview',
  aliases: ['read_project_overview'],
  description: 'Map a project by names: languages, manifests, key files, folders with file counts.',
  category: 'files',
  listing: 'default',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({
    path: StartPath,
    max_depth: clamped(1, 4).optional(),
    limit: rare(clamped(1, 500).optional()),
  }),
  output: z.object({
    file_count: z.int(),
    project_types: Paths,
    manifests: Paths,
    key_files: Paths,
    roots: z.record(z.string(), z.array(z.string())).optional(),
    top_level: z.array(z.object({ path: z.string(), kind: z.enum(['file', 'dir']), files: z.int().optional() })),
    subfolders: z.array(z.object({ path: z.string(), files: z.int().optional() })).optional(),
    suggested_next_reads: Paths,
    truncated: z.literal(true).optional(),
    note: z.string().optional(),
  }),
  subject: ({ path }) => path || '.',
});

@Tool(spec)
export class ProjectOverview {
  constructor(private readonly hub: RunnerHub) {}

  async run({ path, max_depth = 2, limit = 200 }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const input = { path: path || '.', maxDepth: max_depth, limit, timeoutMs: timeAllowed(SURVEY_SECS, call) };
    const survey = await this.hub.call(call.project, surveyFolder, input, call.signal);
    const landmarks = {
      project_types: unlessEmpty(survey.projectTypes),
      manifests: unlessEmpty(survey.manifests),
      key_files: unlessEmpty(survey.keyFiles),
      roots: Object.keys(survey.roots).length > 0 ? survey.roots : undefined,
      suggested_next_reads: unlessEmpty(firstReads(survey.keyFiles, survey.manifests)),
    };
    const entries = firstThatFit(
      survey.entries.map((entry) => ({ ...entry, kind: entry.files ? ('dir' as const) : ('file' as const) })),
      call.maxResultBytes - jsonBytes(landmarks) - NOTE_BYTES,
    );
    const isCut = survey.cutBy === 'limit' || entries.length < survey.entries.length;
    const notes = [
      survey.cutBy === 'timeout' && 'Partial: time ran out, so give a path.',
      isCut && 'Not every entry is listed: give a path, or use list_project_files.',
      survey.unreadable.count > 0 && `Could not read ${listSkipped(survey.unreadable)}.`,
      survey.ignored.count > 0 && `Ignored: ${listSkipped(survey.ignored)}.`,
    ];
    return {
      file_count: survey.fileCount,
      ...landmarks,
      top_level: entries.filter(({ depth }) => depth === 1),
      subfolders: unlessEmpty(entries.filter(({ depth }) => depth > 1)),
      truncated: isCut || survey.cutBy === 'timeout' || undefined,
      note: notes.filter(Boolean).join(' ') || undefined,
    };
  }
}

/** The guides and manifests of the outermost folder that has any. Both lists come shallowest first. */
function firstReads(keyFiles: string[], manifests: string[]): string[] {
  const guides = keyFiles.filter((path) => /(^|\/)(readme|agents|claude)[^/]*$/i.test(path));
  const candidates = [...guides, ...manifests];
  const [outermost = ''] = candidates.toSorted((a, b) => a.split('/').length - b.split('/').length);
  return candidates.filter((path) => dirname(path) === dirname(outermost)).slice(0, SUGGESTED_READS);
}
