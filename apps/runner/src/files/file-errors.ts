import { DomainError, clip, errorCode, ignoring } from '@farhand/protocol';

/** For `.catch()`: a path that is not there gives `undefined`, and any other failure stands. */
export const ifMissing = ignoring('ENOENT', 'ENOTDIR');

/** Explains a failed system call by the project-relative path, since Node's own message holds the absolute one. */
export function fileError(error: unknown, path: string): DomainError {
  if (error instanceof DomainError) return error;
  const name = clip(path, 200);
  const code = errorCode(error);
  switch (code) {
    case undefined:
      throw error;
    case 'ENOENT':
      return new DomainError(
        'not_found',
        `${name} does not exist.`,
        'Find it with list_project_files or search_project_texts.',
      );
    case 'ENOTDIR':
      return new DomainError(
        'not_directory',
        `${name} is, or lies under, a file where a folder is needed.`,
        'Check the path.',
      );
    case 'EISDIR':
      return new DomainError('not_file', `${name} is a folder.`, 'Use list_project_files.');
    case 'ELOOP':
    case 'ENAMETOOLONG':
      return new DomainError(
        'invalid_path',
        `${name} ${code === 'ELOOP' ? 'is a loop of links' : 'is too long a name'}.`,
        'Use another path.',
      );
    case 'EACCES':
    case 'EPERM':
    case 'EROFS':
      return new DomainError(
        'permission_denied',
        `The runner's account may not use ${name} (${code}).`,
        'Ask the user to check its permissions.',
      );
    case 'ENOSPC':
    case 'EDQUOT':
      return new DomainError(
        'disk_full',
        `The runner's disk had no room for ${name}.`,
        'Ask the user to free space, then retry.',
      );
    default:
      return new DomainError(
        'io_error',
        `The runner could not use ${name} (${code}).`,
        "Retry, then ask the user to check the runner's disk.",
      );
  }
}
