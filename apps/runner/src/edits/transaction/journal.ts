// A disk changes one name at a time, and an edit may span many. The journal lets the runner take back an edit that a
// failed write, a kill or a power cut left half done. Its work folder passes through four states:
//
// 1. Preparing. New contents are staged and old ones backed up. The journal is blank and the project is untouched, so
//    recovery only deletes the folder. It does the same with a journal that is cut short.
// 2. Begun (`begin`). The journal is written, so it outlives a kill, and temporary files may appear beside their
//    targets. It is not flushed yet, so that it can share one wait for the disk with those files.
// 3. Secured (`secure`). The journal outlives a power cut too, and only now are the project's paths changed.
// 4. Ended (`end`). The changes are flushed and the journal is blanked. That is the commit.
//
// Recovery from 2 or 3 goes back, because the caller was not told of a success. The journal records no progress:
// `rollBack` judges each path by what it holds, so it can itself be interrupted and run again, and it spares a file
// that someone else has changed since. The exception is an edit of one file, which `replacement.ts` describes.
//
// Making a folder and a file durable costs more than the rest of an edit, so both serve one transaction after another.
import { sha256Hex } from '@farhand/protocol';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { ifMissing } from '../../files/file-errors.js';
import { flush, flushData } from '../../files/flush.js';
import { mkdir, readRecord, readdir, rmdir, unlink, withDescriptor, write } from '../../files/quick-fs.js';
import { together } from '../../pacing/batches.js';
import { AdditionNote } from './addition.js';
import { statEntry } from './disk.js';

const JOURNAL = 'journal.json';
/** A journal is the file's first line, and its hash the second. What follows is left from a longer one. */
const BLANK = Buffer.from('\n');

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
  /** Format 1 has none, as its folders served once. */
  id: z.string().optional(),
  root: z.string(),
  changes: z.array(Change),
  moves: z.array(z.object({ from: z.string(), to: z.string() })),
  madeFolders: z.array(z.string()),
  clearedFolders: z.array(z.string()),
  record: AdditionNote.optional(),
  /** Only a replacement has this: its record's content, in base64. */
  redo: z.string().optional(),
});
export type Journal = z.infer<typeof Journal>;

/** One transaction's use of a private folder. While that holds a journal, the transaction is unfinished. */
export class WorkFolder {
  /** New contents that go from memory to their place, by slot. The others are staged. */
  readonly held = new Map<number, Uint8Array>();
  private readonly journal: string;

  /** The id is in every name, since a power cut can bring back the files of the folder's last transaction. */
  constructor(
    readonly path: string,
    readonly id = '',
  ) {
    this.journal = join(path, JOURNAL);
  }

  get name(): string {
    return this.id || basename(this.path);
  }

  staged(slot: number): string {
    return join(this.path, `${this.id}${slot}.new`);
  }

  backup(slot: number): string {
    return join(this.path, `${this.id}${slot}.old`);
  }

  /** The temporary file lies beside the target, because a rename is only atomic within one file system. */
  temporary({ path, slot }: Change): string {
    return join(dirname(path), `.farhand-${this.name}-${slot}.tmp`);
  }

  async exists(): Promise<boolean> {
    return (await statEntry(this.journal)) !== undefined;
  }

  /** Makes the folder and its blank journal, durably. */
  async make(): Promise<void> {
    await mkdir(this.path, { recursive: true, mode: 0o700 });
    await withDescriptor(this.journal, 'w', (fd) => write(fd, BLANK, 0));
    await together([this.journal, this.path, dirname(this.path)].map(flush));
  }

  /** From here on a kill can be taken back. */
  begin(journal: Journal): Promise<void> {
    const text = JSON.stringify(journal);
    return withDescriptor(this.journal, 'r+', (fd) => write(fd, Buffer.from(`${text}\n${sha256Hex(text)}\n`), 0));
  }

  /** From here on a power cut can be, too. A replacement needs no backup for that. */
  async secure({ redo }: Journal): Promise<void> {
    await together([withDescriptor(this.journal, 'r+', flushData), ...(redo ? [] : [flush(this.path)])]);
  }

  end({ durably = true } = {}): Promise<void> {
    return withDescriptor(this.journal, 'r+', async (fd) => {
      await write(fd, BLANK, 0);
      if (durably) await flushData(fd);
    });
  }

  /** Leaves the folder ready for the next transaction. */
  async clear(): Promise<void> {
    const names = (await readdir(this.path)).filter((name) => name !== JOURNAL);
    for (const name of names) await unlink(join(this.path, name)).catch(ifMissing);
  }

  async discard(): Promise<void> {
    await unlink(this.journal).catch(ifMissing);
    await this.clear();
    await rmdir(this.path);
  }

  async unfinished(): Promise<Journal | undefined> {
    try {
      // Format 1 wrote no hash.
      const [text = '', hash = sha256Hex(text)] = (await readRecord(this.journal)).split('\n', 2);
      return hash === sha256Hex(text) ? Journal.parse(JSON.parse(text)) : undefined;
    } catch (error) {
      // A journal that is cut short was never secured, so nothing that it names has changed.
      if (!(error instanceof SyntaxError)) ifMissing(error);
      return undefined;
    }
  }
}
