import { Database, type Reader } from '@farhand/database';
import { DomainError, type FileDescription, describeFiles } from '@farhand/protocol';
import { Expires, type ExpiryHook, type Sweep } from '@farhand/retention';
import { RunnerHub } from '@farhand/runners';
import type { SessionCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { z } from 'zod';
import { OutputReceipt } from './output-receipt.entity.js';

export interface Outputs {
  files: FileDescription[];
  observedAt: number;
  /** The files have changed since, or cannot be looked at now. */
  historical: boolean;
}

export const TaskOutputs = z.object({
  items: z.array(
    z.object({
      path: z.string(),
      status: z.enum(['verified', 'missing', 'unavailable']),
      file_bytes: z.int().optional(),
      sha256: z.string().optional(),
      mime_type: z.string().optional(),
      reason: z.string().optional(),
    }),
  ),
  verified_count: z.int(),
  missing_count: z.int(),
  unavailable_count: z.int(),
  observed_at: z.string(),
});

@Injectable()
@Expires()
export class OutputReceipts implements ExpiryHook {
  constructor(
    @InjectRepository(OutputReceipt) private readonly receipts: Reader<OutputReceipt>,
    private readonly database: Database,
    private readonly hub: RunnerHub,
  ) {}

  /** Replaces the session's receipt. No paths clear it. */
  async take(call: SessionCall, paths: string[]): Promise<Outputs | undefined> {
    const sessionId = call.session.id;
    if (paths.length === 0) {
      await this.database.write((manager) => manager.delete(OutputReceipt, { sessionId }));
      return undefined;
    }
    const receipt = { sessionId, files: await this.describe(call, paths), observedAt: Date.now() };
    await this.database.write((manager) => manager.upsert(OutputReceipt, receipt, ['sessionId']));
    return { ...receipt, historical: false };
  }

  async pathsOf(sessionId: string): Promise<string[]> {
    const { files = [] } = (await this.receipts.findOneBy({ sessionId })) ?? {};
    return files.filter(({ status }) => status === 'verified').map(({ path }) => path);
  }

  /** The stored receipt, compared with the files as they are now. */
  async recheck(call: SessionCall): Promise<Outputs | undefined> {
    const receipt = await this.receipts.findOneBy({ sessionId: call.session.id });
    if (!receipt) return undefined;
    const hashes = (files: FileDescription[]): string =>
      files.map((file) => (file.status === 'verified' ? file.sha256 : '')).join();
    const now = await this.describe(
      call,
      receipt.files.map(({ path }) => path),
    );
    return { files: receipt.files, observedAt: receipt.observedAt, historical: hashes(now) !== hashes(receipt.files) };
  }

  forgetSessions(sessionIds: string[], sweep: Sweep): Promise<void> {
    return sweep.deleteBy('sessionId', sessionIds, [OutputReceipt]);
  }

  private async describe({ project, signal }: SessionCall, paths: string[]): Promise<FileDescription[]> {
    try {
      return await this.hub.call(project, describeFiles, { paths }, signal);
    } catch (error) {
      if (!(error instanceof DomainError)) throw error;
      return paths.map((path) => ({ path, status: 'unavailable', reason: error.kind }));
    }
  }
}

export function viewOutputs({ files, observedAt }: Outputs): z.input<typeof TaskOutputs> {
  const count = (wanted: FileDescription['status']): number => files.filter(({ status }) => status === wanted).length;
  return {
    items: files.map((file) =>
      file.status === 'verified' ? { ...file, file_bytes: file.bytes, mime_type: file.mimeType } : file,
    ),
    verified_count: count('verified'),
    missing_count: count('missing'),
    unavailable_count: count('unavailable'),
    observed_at: new Date(observedAt).toISOString(),
  };
}
