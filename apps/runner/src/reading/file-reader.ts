import {
  DomainError,
  type InputOf,
  type OutputOf,
  type ReadRequest,
  type ReadResult,
  LruCache,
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
import { DocumentExcerpt } from './documents/document-excerpt.js';
import { kindOf, requireWithinLimit } from './documents/kinds.js';
import { MAX_DOCUMENT_BYTES } from './documents/limits.js';
import { pictureOf, withinImageBudget } from './documents/pictures.js';
import { Excerpt } from './excerpt.js';
import { otherSpelling } from './other-spelling.js';
import { Survey } from './survey.js';

const KEPT_SURVEYS = 16;
const WORTH_KEEPING_BYTES = 4 * 1024 * 1024;

type Format = InputOf<typeof readFiles> & { masks: Masks };
type Opened = Excerpt | DocumentExcerpt | ReadResult;

/** Reads ranges of text files and, when asked to, images, PDFs and notebooks. */
@Injectable()
export class FileReader {
  /** Of large files, so that paging through one hashes it once. */
  private readonly surveys = new LruCache<Survey>(KEPT_SURVEYS);

  constructor(private readonly masks: ProjectMasks) {}

  @Handles(readFiles)
  async read(input: InputOf<typeof readFiles>, request: ProjectRequest): Promise<OutputOf<typeof readFiles>> {
    const masks = await this.masks.inFiles(request.project);
    const items = await Promise.all(input.items.map((item) => this.open(item, { ...input, masks }, request)));
    const costs = items.flatMap((item) => ('cost' in item ? item.cost : []));
    const share = fairShare(costs, input.maxBytes);
    return { items: withinImageBudget(items.map((item) => ('cost' in item ? item.fit(share) : item))) };
  }

  private async open(item: ReadRequest, format: Format, { project, signal }: ProjectRequest): Promise<Opened> {
    const { path } = item;
    try {
      return await withFile((await project.resolve(path)).real, path, (file) => this.take(file, item, format, signal));
    } catch (error) {
      signal.throwIfAborted();
      const meant = errorCode(error) === 'ENOENT' ? await otherSpelling(project, path) : undefined;
      if (meant === undefined) return failure(path, error);
      const cause = `${clip(path, 200)} does not exist, but ${clip(meant, 200)} does.`;
      return failure(path, new DomainError('not_found', cause, 'Letter case counts, and "/" separates folders.'));
    }
  }

  private async take(file: OpenFile, item: ReadRequest, format: Format, signal: AbortSignal): Promise<Opened> {
    const { path, expected_read_revision: expected } = item;
    const survey = await this.surveyOf(file);
    const kind = format.documents ? kindOf(item, survey.head) : undefined;
    // A refusal carries the revision, unless hashing the file for it would make the refusal slow.
    if (kind && survey.size > MAX_DOCUMENT_BYTES) requireWithinLimit(kind, path, survey.size);
    await survey.complete(file, signal);
    const revision = revisionOf(survey.sha256);
    if (expected !== undefined && expected !== revision) throw staleRevision(path);
    const asText = async (): Promise<Opened> =>
      survey.encoding
        ? Excerpt.read(file, survey, survey.encoding, item, format)
        : { ...failure(path, binaryFile(path)), read_revision: revision };
    if (!kind) return asText();

    try {
      requireWithinLimit(kind, path, survey.size);
      if (kind === 'image') return { path, picture: await pictureOf(path, await file.readAll(), revision) };
      return await DocumentExcerpt.read(kind, file, survey, item, { ...format, signal });
    } catch (error) {
      if (!(error instanceof DomainError)) throw error;
      // Whoever reads a notebook that a merge has broken needs its text, to mend it.
      if (kind === 'notebook' && error.kind === 'invalid_document' && item.cells === undefined) return asText();
      return { ...failure(path, error), read_revision: revision };
    }
  }

  private async surveyOf(file: OpenFile): Promise<Survey> {
    const key = versionOf(file.stats);
    const survey = this.surveys.get(key) ?? (await Survey.begin(file));
    if (survey.size >= WORTH_KEEPING_BYTES && isSettled(file.stats)) this.surveys.set(key, survey);
    return survey;
  }
}

function failure(path: string, error: unknown): ReadResult {
  const { kind, explanation } = fileError(error, path);
  return { path, reason_code: kind, error: explanation };
}
