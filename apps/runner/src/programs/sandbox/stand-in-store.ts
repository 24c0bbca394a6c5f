import { sha256Hex } from '@farhand/protocol';
import { existsSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { look } from '../../files/stamp.js';
import { STAND_INS, UNREADABLE } from './keeper/messages.js';
import { INSIDE, type Mount } from './mounts.js';

export function nameFor(content: string | Buffer): string {
  return sha256Hex(content).slice(0, 20);
}

/** The files that one sandbox shows in place of others. Each is named for its content, and so never changes. */
export class StandInStore {
  readonly dir: string;

  constructor(sandboxDir: string) {
    this.dir = join(sandboxDir, STAND_INS);
    mkdirSync(this.dir, { recursive: true, mode: 0o700 });
    const unreadable = join(this.dir, UNREADABLE);
    if (!existsSync(unreadable)) writeFileSync(unreadable, '', { mode: 0 });
  }

  get mount(): Mount {
    return { kind: 'readable', path: join(INSIDE, STAND_INS), source: this.dir };
  }

  file(content: string | Buffer): string {
    const path = join(this.dir, nameFor(content));
    if (existsSync(path)) return path;
    // Programs refuse a key or a password file that others may read.
    writeFileSync(`${path}.new`, content, { mode: 0o600 });
    renameSync(`${path}.new`, path);
    return path;
  }

  link(target: string): string {
    const path = join(this.dir, nameFor(`link ${target}`));
    if (!look(path, { follow: false })) symlinkSync(target, path);
    return path;
  }

  /** Where a confined program finds one of these files. */
  inside(file: string): string {
    return join(this.mount.path, basename(file));
  }
}
