import {
  DomainError,
  type InputOf,
  type OutputOf,
  type ReadRequest,
  type ReadResult,
  Recent,
  clip,
  errorCode,
  fairShare,
  readFiles,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { binaryFile } from '../files/encoding.js';
import { fileError } from '../files/file-errors.js';
import { type OpenFile, isSettled, versionOf, withFile } from '../files/open-file.js';
import { revisionOf, staleRevision } from '../files/revision.js';
import type { Masks } from '../masking/masks.js';
import { ProjectMasks } from '../programs/masks/project-masks.js';
import { Excerpt } from './excerpt.js';
import { otherSpelling } from './other-spelling.js';
import { Survey } from './survey.js';

const KEPT_SURVEYS = 16;
const WORTH_KEEPING_BYTES = 4 * 1024 * 1024;

/** Reads ranges of text files. */
@Injectable()
export class FileReader {
  /** Of large files, so that paging through one hashes it once. */
  private readonly surveys = new Recent<Survey>(KEPT_SURVEYS);

  constructor(private readonly masks: ProjectMasks) {}

  @Handles(readFiles)
  async read(input: InputOf<typeof readFiles>, request: ProjectRequest): Promise<OutputOf<typeof readFiles>> {
    const masks = await this.masks.inFiles(request.project);
    const items = await Promise.all(input.items.map((item) => this.open(item, { ...input, masks }, request)));
    const costs = items.flatMap((item) => (item instanceof Excerpt ? item.cost : []));
    const share = fairShare(costs, input.maxBytes);
    return { items: items.map((item) => (item instanceof Excerpt ? item.fit(share) : item)) };
  }

  private async open(
    item: ReadRequest,
    format: InputOf<typeof readFiles> & { masks: Masks },
    { project, signal }: ProjectRequest,
  ): Promise<Excerpt | ReadResult> {
    const { path, expected_read_revision: expected } = item;
    const failure = (error: unknown): ReadResult => {
      const { kind, explanation } = fileError(error, path);
      return { path, reason_code: kind, error: explanation };
    };
    try {
      return await withFile((await project.resolve(path)).real, path, async (file) => {
        const survey = await this.surveyOf(file);
        await survey.complete(file, signal);
        const revision = revisionOf(survey.sha256);
        if (expected !== undefined && expected !== revision) throw staleRevision(path);
        if (!survey.encoding) return { ...failure(binaryFile(path)), read_revision: revision };
        return Excerpt.read(file, survey, survey.encoding, item, format);
      });
    } catch (error) {
      signal.throwIfAborted();
      const meant = errorCode(error) === 'ENOENT' ? await otherSpelling(project, path) : undefined;
      if (meant === undefined) return failure(error);
      const cause = `${clip(path, 200)} does not exist, but ${clip(meant, 200)} does.`;
      return failure(new DomainError('not_found', cause, 'Letter case counts, and "/" separates folders.'));
    }
  }

  private async surveyOf(file: OpenFile): Promise<Survey> {
    const key = versionOf(file.stats);
    const survey = this.surveys.get(key) ?? (await Survey.begin(file));
    if (survey.size >= WORTH_KEEPING_BYTES && isSettled(file.stats)) this.surveys.set(key, survey);
    return survey;
  }
}
