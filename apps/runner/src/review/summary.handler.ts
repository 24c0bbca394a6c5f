import { DomainError, type InputOf, type WorkspaceSummary, workspaceSummary } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { Git } from '../git/git.js';
import { type Repository, findRepository } from '../git/repository.js';
import { type StatusEntry, isConflict, readStatus, unfinishedOperation } from '../git/status.js';
import { filterInTurns } from '../pacing/turns.js';
import type { Project } from '../projects/project.js';

@Injectable()
export class SummaryHandler {
  @Handles(workspaceSummary)
  async summary(
    { maxPaths }: InputOf<typeof workspaceSummary>,
    { project, signal }: ProjectRequest,
  ): Promise<WorkspaceSummary> {
    try {
      const found = await findRepository(new Git(project.root, { signal }));
      return found.git ? await summarize(project, found, maxPaths) : unavailable(found.reason, found.refused);
    } catch (error) {
      if (!(error instanceof DomainError) || signal.aborted) throw error;
      return unavailable(error.explanation, error.kind !== 'git_unavailable');
    }
  }
}

async function summarize({ secrets }: Project, repository: Repository, maxPaths: number): Promise<WorkspaceSummary> {
  const [{ entries, ...branch }, unfinished] = await Promise.all([
    readStatus(repository),
    unfinishedOperation(repository),
  ]);
  const visible = await filterInTurns(entries, ({ path, from = '' }) => !secrets.hides(path) && !secrets.hides(from));
  const conflicted = visible.filter(isConflict);
  const untracked = visible.filter(({ code }) => code === '??');
  const changed = visible.filter((entry) => entry.code !== '??' && !isConflict(entry));
  const inColumn = (column: number): StatusEntry[] => changed.filter(({ code }) => code[column] !== ' ');
  return {
    status: unfinished || entries.some(isConflict) ? 'blocked' : entries.length > 0 ? 'dirty' : 'clean',
    isRepository: true,
    ...branch,
    unfinished,
    counts: {
      staged: inColumn(0).length,
      unstaged: inColumn(1).length,
      untracked: untracked.length,
      conflicted: conflicted.length,
      hidden: entries.length - visible.length,
    },
    paths: [...conflicted, ...changed, ...untracked].slice(0, maxPaths),
    totalPaths: visible.length,
  };
}

function unavailable(reason: string, isRepository: boolean): WorkspaceSummary {
  const counts = { staged: 0, unstaged: 0, untracked: 0, conflicted: 0, hidden: 0 };
  return { status: 'unavailable', isRepository, reason, counts, paths: [], totalPaths: 0 };
}
