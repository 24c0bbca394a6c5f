import { DomainError, type InputOf, type OutputOf, searchTexts } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { ProjectMasks } from '../programs/masks/project-masks.js';
import { Deadlines } from './deadlines.js';
import { QueryRun } from './query-run.js';
import { searchScope } from './search-scope.js';

@Injectable()
export class TextSearch {
  constructor(
    private readonly deadlines: Deadlines,
    private readonly masks: ProjectMasks,
  ) {}

  @Handles(searchTexts)
  async search(
    { queries, maxBytes }: InputOf<typeof searchTexts>,
    { project, signal }: ProjectRequest,
  ): Promise<OutputOf<typeof searchTexts>> {
    const masks = await this.masks.inFiles(project);
    return Promise.all(
      queries.map((query) =>
        this.deadlines
          .run(query.timeoutMs, signal, async (deadline) => {
            const scope = await searchScope(project, query.path, query.includeIgnored);
            return { findings: await new QueryRun(query, scope, maxBytes, masks, deadline).findings() };
          })
          .catch((error: unknown) => {
            if (error instanceof DomainError) return { error: error.toWire() };
            throw error;
          }),
      ),
    );
  }
}
