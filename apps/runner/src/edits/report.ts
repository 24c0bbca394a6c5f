import { type EditedFile, DomainError } from '@farhand/protocol';
import { revisionOf } from '../files/revision.js';
import { type Entry, sameEntry } from './entry.js';

const NEEDS_A_LOOK = ['stale_file_revision', 'match_not_found', 'context_mismatch', 'matching_mode_rejected'];

export function editedFile(
  names: Pick<EditedFile, 'kind' | 'path' | 'to_path'>,
  before: Entry | undefined,
  after: Entry | undefined,
): EditedFile {
  return {
    ...names,
    changed: names.to_path !== undefined || !sameEntry(before, after),
    ...(after && !after.link && { read_revision: revisionOf(after.sha256), sha256: after.sha256 }),
    bytes: after?.bytes?.length,
  };
}

/** Adds to a refusal the file to read again, or the revision that its line numbers belong to. */
export async function about<Result>(path: string, entry: Entry, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof DomainError && NEEDS_A_LOOK.includes(error.kind)) error.details.path = path;
    else if (error instanceof DomainError && error.details.candidate_ranges) {
      error.details.read_revision = revisionOf(entry.sha256);
    }
    throw error;
  }
}
