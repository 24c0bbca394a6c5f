import { DomainError, errorCode } from '@farhand/protocol';
import { withFile } from '../files/open-file.js';
import { textOf } from '../masking/masked-lines.js';
import type { Project } from '../projects/project.js';

const MAX_BYTES = 8 * 1024 * 1024;

/** A file's text, for the runner's own use. Nothing for what is missing, secret, outside the project or large. */
export async function smallFileText(project: Project, path: string): Promise<string | undefined> {
  try {
    const { real } = await project.resolve(path);
    return await withFile(real, path, async (file) =>
      file.stats.size > MAX_BYTES ? undefined : textOf(await file.readAll()),
    );
  } catch (error) {
    if (error instanceof DomainError || errorCode(error) !== undefined) return undefined;
    throw error;
  }
}
