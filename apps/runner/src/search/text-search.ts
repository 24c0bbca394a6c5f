import {
  DomainError,
  FileQuery,
  type InputOf,
  type OutputOf,
  type SearchFindings,
  searchNames,
  searchTexts,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { ProjectMasks } from '../programs/masks/project-masks.js';
import { Deadlines } from './deadlines.js';
import { findByName } from './find-by-name.js';
import { QueryRun } from './query-run.js';
import { type SearchScope, searchScope } from './search-scope.js';

@Injectable()
export class TextSearch {
  constructor(
    private readonly deadlines: Deadlines,
    private readonly masks: ProjectMasks,
  ) {}

  @Handles(searchTexts)
  async search(
    { queries, maxBytes }: InputOf<typeof searchTexts>,
    request: ProjectRequest,
  ): Promise<OutputOf<typeof searchTexts>> {
    const masks = await this.masks.inFiles(request.project);
    return this.each(queries, request, (query, scope, deadline) =>
      new QueryRun(query, scope, maxBytes, masks, deadline).findings(),
    );
  }

  @Handles(searchNames)
  find({ queries }: InputOf<typeof searchNames>, request: ProjectRequest): Promise<OutputOf<typeof searchNames>> {
    return this.each(queries, request, findByName);
  }

  /** The queries run side by side, and each fails alone. */
  private each<Query extends FileQuery>(
    queries: Query[],
    { project, signal }: ProjectRequest,
    run: (query: Query, scope: SearchScope, deadline: AbortSignal) => Promise<SearchFindings>,
  ): Promise<OutputOf<typeof searchTexts>> {
    return Promise.all(
      queries.map((query) =>
        this.deadlines
          .run(query.timeoutMs, signal, async (deadline) => ({
            findings: await run(query, await searchScope(project, query.path, query.includeIgnored), deadline),
          }))
          .catch((error: unknown) => {
            if (error instanceof DomainError) return { error: error.toWire() };
            throw error;
          }),
      ),
    );
  }
}
