import { UploadReceipt, UploadTarget, errorMessage } from '@farhand/protocol';
import { Injectable, Logger, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Mutex } from 'async-mutex';
import { mkdir, readFile, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { RunnerConfig } from '../config/runner-config.js';
import { ifMissing } from '../files/file-errors.js';

const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;
const SWEEP_EVERY_MS = 60 * 60 * 1000;

const UploadRecord = z.object({
  format: z.literal(1),
  root: z.string(),
  target: UploadTarget,
  /** Noted just before the file is put in place, so that a finish cut short can tell whether that happened. */
  landing: z.object({ receipt: UploadReceipt }).optional(),
});
export type UploadRecord = z.infer<typeof UploadRecord>;

/**
 * Uploads on the runner's disk, outside every project: `<id>.json` says where the bytes are to go, and `<id>.part`
 * holds those received. A record without its part is the receipt of a finished upload.
 */
@Injectable()
export class UploadStore implements OnModuleInit, OnModuleDestroy {
  private readonly logger = new Logger(UploadStore.name);
  private readonly folder: string;
  private readonly locks = new Map<string, Mutex>();
  private sweeper?: NodeJS.Timeout;

  constructor(config: RunnerConfig) {
    this.folder = join(config.dataDir, 'uploads');
  }

  async onModuleInit(): Promise<void> {
    await this.sweep();
    this.sweeper = setInterval(() => void this.sweep(), SWEEP_EVERY_MS).unref();
  }

  onModuleDestroy(): void {
    clearInterval(this.sweeper);
  }

  async exclusively<Result>(id: string, work: () => Promise<Result>): Promise<Result> {
    const lock = this.locks.get(id) ?? new Mutex();
    this.locks.set(id, lock);
    return lock.runExclusive(work).finally(() => lock.isLocked() || this.locks.delete(id));
  }

  partOf(id: string): string {
    return join(this.folder, `${id}.part`);
  }

  /** How much an open upload has received. */
  async receivedBytes(id: string): Promise<number | undefined> {
    return (await stat(this.partOf(id)).catch(ifMissing))?.size;
  }

  async openIds(): Promise<string[]> {
    return (await this.names()).filter((name) => name.endsWith('.part')).map(idOf);
  }

  async create(id: string, record: UploadRecord): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await this.save(id, record);
    await writeFile(this.partOf(id), '');
  }

  async save(id: string, record: UploadRecord): Promise<void> {
    const draft = join(this.folder, `${id}.draft`);
    await writeFile(draft, JSON.stringify(record));
    await rename(draft, join(this.folder, `${id}.json`));
  }

  /** A record that a power cut has damaged counts as absent. */
  async find(id: string): Promise<UploadRecord | undefined> {
    const text = await readFile(join(this.folder, `${id}.json`), 'utf8').catch(ifMissing);
    try {
      return text === undefined ? undefined : UploadRecord.parse(JSON.parse(text));
    } catch {
      return undefined;
    }
  }

  /** The record goes first: left alone, it would pass for a receipt. */
  async remove(id: string): Promise<void> {
    for (const type of ['json', 'part', 'draft']) await rm(join(this.folder, `${id}.${type}`), { force: true });
  }

  private async sweep(): Promise<void> {
    const warn = (error: unknown): undefined => {
      this.logger.warn(`Could not clear old uploads: ${errorMessage(error)}`);
    };
    const names = (await this.names().catch(warn)) ?? [];
    for (const id of new Set(names.map(idOf))) await this.exclusively(id, () => this.tidy(id)).catch(warn);
  }

  private async tidy(id: string): Promise<void> {
    const part = await stat(this.partOf(id)).catch(ifMissing);
    const lastUsed = (part ?? (await stat(join(this.folder, `${id}.json`)).catch(ifMissing)))?.mtimeMs ?? 0;
    if (Date.now() - lastUsed > ABANDONED_AFTER_MS) await this.remove(id);
  }

  private async names(): Promise<string[]> {
    return (await readdir(this.folder).catch(ifMissing)) ?? [];
  }
}

function idOf(name: string): string {
  return name.replace(/\.\w+$/, '');
}
