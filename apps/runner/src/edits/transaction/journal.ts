// A disk changes one name at a time, and an edit may span many. The journal lets the runner take back an edit that a
// failed write, a kill or a power cut left half done. Its work folder passes through four states:
//
// 1. Preparing. New contents are staged and old ones backed up. There is no journal and the project is untouched, so
//    recovery only deletes the folder. It does the same with a journal that is cut short.
// 2. Begun (`begin`). The journal is written, so it outlives a kill, and temporary files may appear beside their
//    targets. It is not flushed yet, so that it can share one wait for the disk with those files.
// 3. Secured (`secure`). The journal outlives a power cut too, and only now are the project's paths changed.
// 4. Ended (`end`). The changes are flushed and the journal is deleted. That deletion is the commit.
//
// Recovery from 2 or 3 always goes back, never forward, because the caller was not told of a success. The journal
// records no progress: `rollBack` judges each path by what it holds, so it can itself be interrupted and run again,
// and it spares a file that someone else has changed since.
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { ifMissing } from '../../files/file-errors.js';
import { flush } from '../../files/flush.js';
import { readRecord, unlink, writeFile } from '../../files/quick-fs.js';
import { together } from '../../pacing/batches.js';

const Attributes = z.object({ mode: z.int(), uid: z.int().optional(), gid: z.int().optional() });

/** This is one path's change: a write has `after`, a deletion has only `before`. */
const Change = z.object({
  /** This names the change's files in the work folder. */
  slot: z.int(),
  path: z.string(),
  before: Attributes.extend({ stamp: z.string(), sha256: z.string().optional() }).optional(),
  after: Attributes.extend({ sha256: z.string().optional(), target: z.string().optional() }).optional(),
  inPlace: z.boolean().optional(),
  /** The staged file itself goes to the path, not a copy of it. */
  adopted: z.boolean().optional(),
});
export type Change = z.infer<typeof Change>;

/** A journal holds all that is needed to take a transaction back from any point. Paths are absolute. */
const Journal = z.object({
  version: z.literal(1),
  root: z.string(),
  changes: z.array(Change),
  moves: z.array(z.object({ from: z.string(), to: z.string() })),
  madeFolders: z.array(z.string()),
  clearedFolders: z.array(z.string()),
});
export type Journal = z.infer<typeof Journal>;

/** Each transaction has a private folder. While that holds a journal, the transaction is unfinished. */
export class WorkFolder {
  private readonly journal: string;

  constructor(readonly path: string) {
    this.journal = join(path, 'journal.json');
  }

  staged(slot: number): string {
    return join(this.path, `${slot}.new`);
  }

  backup(slot: number): string {
    return join(this.path, `${slot}.old`);
  }

  /** The temporary file lies beside the target, because a rename is only atomic within one file system. */
  temporary({ path, slot }: Change): string {
    return join(dirname(path), `.farhand-${basename(this.path)}-${slot}.tmp`);
  }

  /** From here on a kill can be taken back. */
  begin(journal: Journal): Promise<void> {
    return writeFile(this.journal, JSON.stringify(journal));
  }

  /** From here on a power cut can be, too. */
  async secure(): Promise<void> {
    await together([this.journal, this.path, dirname(this.path)].map(flush));
  }

  async end(): Promise<void> {
    await unlink(this.journal);
    await flush(this.path);
  }

  async unfinished(): Promise<Journal | undefined> {
    try {
      return Journal.parse(JSON.parse(await readRecord(this.journal)));
    } catch (error) {
      // A journal that is cut short was never secured, so nothing that it names has changed.
      if (!(error instanceof SyntaxError)) ifMissing(error);
      return undefined;
    }
  }
}
