import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { DomainError } from './errors/domain-error.js';
import { errorMessage } from './text.js';

/** No shell has seen a path that comes from a file, or that follows `--flag=`. */
export function fromHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, () => homedir());
}

export function makeDataFolder(dir: string): void {
  try {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
  } catch (error) {
    const next = 'Name a folder that this account can write, with --data or its setting (FARHAND_DATA, data_dir).';
    throw new DomainError('io_error', `Cannot make the data folder ${dir} (${errorMessage(error)}).`, next);
  }
}
