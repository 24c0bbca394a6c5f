import { type InputOf, type OutputOf, type ReadRequest, type ReadResult, readFiles } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { fileError } from '../projects/file-errors.js';
import { binaryFile } from './encoding.js';
import { Excerpt } from './excerpt.js';
import { type OpenFile, stampOf, withFile } from './open-file.js';
import { revisionOf, staleRevision } from './revision.js';
import { Survey } from './survey.js';

const KEPT_SURVEYS = 16;
const WORTH_KEEPING_BYTES = 4 * 1024 * 1024;
/** A file written this recently could be written again without its timestamps moving. */
const SETTLED_MS = 2000;

/** Reads ranges of text files. Other runner modules may call `read` too. */
@Injectable()
export class FileReader {
  /** Of large files, so that paging through one hashes it once. Least recently used first. */
  private readonly surveys = new Map<string, Survey>();

  @Handles(readFiles)
  async read(input: InputOf<typeof readFiles>, request: ProjectRequest): Promise<OutputOf<typeof readFiles>> {
    const items = await Promise.all(input.items.map((item) => this.open(item, input, request)));

    // Each gets an equal share of the budget, and what a short one leaves goes to the longer ones.
    const excerpts = items.filter((item) => item instanceof Excerpt).sort((a, b) => a.cost - b.cost);
    const shares = new Map<Excerpt, number>();
    let left = input.maxBytes;
    for (const excerpt of excerpts) {
      const share = Math.min(excerpt.cost, Math.floor(left / (excerpts.length - shares.size)));
      shares.set(excerpt, share);
      left -= share;
    }
    return { items: items.map((item) => (item instanceof Excerpt ? item.fit(shares.get(item) ?? 0) : item)) };
  }

  private async open(
    item: ReadRequest,
    format: InputOf<typeof readFiles>,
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
        await survey.complete(file.handle, signal);
        const revision = revisionOf(survey.sha256);
        if (expected !== undefined && expected !== revision) throw staleRevision(path);
        if (!survey.encoding) return { ...failure(binaryFile(path)), read_revision: revision };
        return Excerpt.read(file.handle, survey, survey.encoding, item, format);
      });
    } catch (error) {
      signal.throwIfAborted();
      return failure(error);
    }
  }

  private async surveyOf({ handle, stats }: OpenFile): Promise<Survey> {
    const key = `${stampOf(stats)}:${stats.ctimeNs}`;
    const survey = this.surveys.get(key) ?? (await Survey.begin(handle, Number(stats.size)));
    if (survey.size >= WORTH_KEEPING_BYTES && Date.now() - Number(stats.ctimeMs) > SETTLED_MS) {
      this.surveys.delete(key);
      this.surveys.set(key, survey);
      for (const old of [...this.surveys.keys()].slice(0, -KEPT_SURVEYS)) this.surveys.delete(old);
    }
    return survey;
  }
}
