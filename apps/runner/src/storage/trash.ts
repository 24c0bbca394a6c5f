import { Injectable } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { chmodSync, lstatSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { RunnerConfig } from '../config/runner-config.js';
import { entriesOf } from '../files/measure.js';
import { removeTree } from '../files/remove-tree.js';

/** Takes a folder away in one synchronous step, so that no request finds half of it. The slow deleting comes later. */
@Injectable()
export class Trash {
  private readonly dir: string;

  constructor({ dataDir }: RunnerConfig) {
    this.dir = join(dataDir, 'trash');
  }

  put(path: string): void {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return;
    mkdirSync(this.dir, { recursive: true, mode: 0o700 });
    // A folder that its owner may not write cannot change its parent.
    if (stats.isDirectory()) chmodSync(path, 0o700);
    renameSync(path, join(this.dir, randomUUID()));
  }

  async empty(): Promise<void> {
    for (const path of entriesOf(this.dir)) await removeTree(path);
  }
}
