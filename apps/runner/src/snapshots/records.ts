import { randomUUID } from 'node:crypto';
import { mkdir, readFile, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { z } from 'zod';
import { ifMissing } from '../files/file-errors.js';

/** A folder of JSON files, each written whole or not at all. Ids are `OpaqueId`s, so they are safe as names. */
export class Records<Schema extends z.ZodType> {
  constructor(
    private readonly dir: string,
    private readonly schema: Schema,
  ) {}

  async get(id: string): Promise<z.output<Schema> | undefined> {
    const text = await readFile(this.file(id), 'utf8').catch(ifMissing);
    return text === undefined ? undefined : this.schema.parse(JSON.parse(text));
  }

  /** When it was last put, or 0. */
  async timeOf(id: string): Promise<number> {
    return (await stat(this.file(id)).catch(ifMissing))?.mtimeMs ?? 0;
  }

  async ids(): Promise<string[]> {
    const names = (await readdir(this.dir).catch(ifMissing)) ?? [];
    return names.flatMap((name) => (name.endsWith('.json') ? name.slice(0, -'.json'.length) : []));
  }

  async all(): Promise<z.output<Schema>[]> {
    const records: z.output<Schema>[] = [];
    for (const id of await this.ids()) {
      const record = await this.get(id);
      if (record !== undefined) records.push(record);
    }
    return records;
  }

  async put(id: string, record: z.output<Schema>): Promise<void> {
    await mkdir(this.dir, { recursive: true, mode: 0o700 });
    const draft = join(this.dir, `${randomUUID()}.draft`);
    try {
      await writeFile(draft, JSON.stringify(record), { flush: true });
      await rename(draft, this.file(id));
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    }
  }

  async delete(id: string): Promise<void> {
    await rm(this.file(id), { force: true });
  }

  private file(id: string): string {
    return join(this.dir, `${id}.json`);
  }
}
