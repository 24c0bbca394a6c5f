import { DomainError, clip } from '@farhand/protocol';

/** The letter keeps a host from ever taking it for a number. */
export function revisionOf(sha256: string): string {
  return `r${sha256.slice(0, 12)}`;
}

/** The current revision is not told, so that nobody can retry without seeing what changed. */
export function staleRevision(path: string): DomainError {
  return new DomainError('stale_file_revision', `${clip(path, 200)} has changed.`, 'Read it again.', {
    details: { path },
  });
}
