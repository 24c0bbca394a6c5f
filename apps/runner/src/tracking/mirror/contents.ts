import { sha256Hex } from '@farhand/protocol';
import { constants, linkSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { chmod, copyFile, mkdir, readFile, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { sha256Of } from '../../edits/transaction/disk.js';
import type { RealFile } from '../../edits/transaction/real-file.js';
import { isAsLinked } from '../../edits/undo/kept-contents.js';
import { inTurns } from '../../pacing/turns.js';

const SMALL_BYTES = 256 * 1024;

/** The contents of a project's files, each under its id for as long as something holds it. */
export class Contents {
  private readonly known = new Map<string, { size: number; holders: number }>();
  private readonly released = new Set<string>();

  constructor(readonly folder: string) {}

  /** Whatever is not held by the next `collect` goes. */
  async load(): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await inTurns(await readdir(this.folder), (id) => this.note(id, statSync(this.pathOf(id)).size));
  }

  pathOf(id: string): string {
    return join(this.folder, id);
  }

  sizeOf(id: string): number | undefined {
    return this.known.get(id)?.size;
  }

  read(id: string | undefined): Promise<Buffer | undefined> {
    return id !== undefined && this.known.has(id) ? readFile(this.pathOf(id)) : Promise.resolve(undefined);
  }

  hold(id: string | undefined): void {
    const content = id === undefined ? undefined : this.known.get(id);
    if (content) content.holders++;
  }

  release(id: string | undefined): void {
    const content = id === undefined ? undefined : this.known.get(id);
    if (id !== undefined && content && --content.holders <= 0) this.released.add(id);
  }

  async collect(): Promise<void> {
    await inTurns(this.released, (id) => {
      this.released.delete(id);
      if ((this.known.get(id)?.holders ?? 0) <= 0) this.drop(id);
    });
  }

  drop(id: string): void {
    this.known.delete(id);
    rmSync(this.pathOf(id), { force: true });
  }

  write(bytes: Buffer): string {
    const id = sha256Hex(bytes);
    if (this.known.has(id)) return id;
    try {
      writeFileSync(this.pathOf(id), bytes, { mode: 0o600 });
    } catch (error) {
      this.drop(id);
      throw error;
    }
    return this.note(id, bytes.length);
  }

  /** The id is that of the copy, so the two agree even if the file is being written. */
  async copy({ fd, stats, source }: RealFile): Promise<string> {
    if (stats.size <= SMALL_BYTES) return this.write(readFileSync(fd));
    const draft = this.pathOf('next');
    try {
      rmSync(draft, { force: true });
      await copyFile(source, draft, constants.COPYFILE_FICLONE);
      await chmod(draft, 0o600);
      const id = await sha256Of(draft);
      if (this.known.has(id)) return id;
      renameSync(draft, this.pathOf(id));
      return this.note(id, statSync(this.pathOf(id)).size);
    } finally {
      rmSync(draft, { force: true });
    }
  }

  /** Gives an open file a second name here, which keeps it from deletion at no cost. False if the disk will not. */
  link(path: string, { stats }: RealFile, id: string): boolean {
    if (this.known.has(id)) return true;
    try {
      linkSync(path, this.pathOf(id));
    } catch {
      return false;
    }
    const isThatFile = isAsLinked(this.pathOf(id), id);
    if (isThatFile) this.note(id, stats.size);
    else this.drop(id);
    return isThatFile;
  }

  private note(id: string, size: number): string {
    this.known.set(id, { size, holders: 0 });
    this.released.add(id);
    return id;
  }
}
