import type { Job, Jobs } from '@farhand/jobs';
import { Author, type ChangeList, ChangedFile, firstThatFit } from '@farhand/protocol';
import { z } from 'zod';

export const ChangesView = z.object({
  total: z.int(),
  additions: z.int().optional(),
  deletions: z.int().optional(),
  files: z.array(z.object({ status: z.string(), path: z.string(), author: Author.optional() })).optional(),
});

export function viewChanges(
  { files, total, additions, deletions }: Omit<ChangeList, 'files'> & { files: (ChangedFile & { author?: Author })[] },
  limit: number,
): z.input<typeof ChangesView> {
  if (total === 0) return { total };
  const listed = files.slice(0, limit).map(({ status, path, author }) => ({ status, path, author }));
  return { total, additions, deletions, files: firstThatFit(listed, limit * 120) };
}

export const JobView = z.object({
  job_id: z.string(),
  status: z.string(),
  exit_code: z.int().optional(),
  command: z.string(),
});

export function viewJob(job: Job, jobs: Jobs): z.input<typeof JobView> {
  return { job_id: job.id, status: jobs.statusOf(job), exit_code: job.exitCode ?? undefined, command: job.summary };
}
