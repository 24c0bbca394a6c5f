import type { SourcePlace } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import type { ProjectRequest } from '../../connection/handles.js';
import type { Masks } from '../../masking/masks.js';
import { deadline } from '../../pacing/time-limits.js';
import { ProjectMasks } from '../../programs/masks/project-masks.js';
import type { Answer, Inquiry } from '../inquiry.js';
import { Languages } from '../languages/languages.js';
import { ServerPool } from '../server/server-pool.js';
import { offsetOfPlace } from '../place.js';
import { Source } from '../source.js';

@Injectable()
export class Questions {
  constructor(
    private readonly languages: Languages,
    private readonly pool: ServerPool,
    private readonly masks: ProjectMasks,
  ) {}

  /** Asks the server of a file's language. A bad path or position is refused before any server is started. */
  async aboutFile<Result>(
    { path, waitMs, line, column, symbol }: { path: string; waitMs: number } & Partial<SourcePlace>,
    { project, signal }: ProjectRequest,
    work: (inquiry: Inquiry, source: Source, masks: Masks) => Promise<Result>,
  ): Promise<Answer<Result>> {
    const language = this.languages.of((await project.resolve(path)).realPath);
    const source = await Source.read(project, language, path);
    const masks = await this.masks.inFiles(project);
    if (line) offsetOfPlace(source, { line, column, symbol }, masks);
    return this.pool.ask(project, language, deadline(waitMs, signal), async (inquiry) =>
      work(inquiry, await inquiry.open(path), masks),
    );
  }
}
