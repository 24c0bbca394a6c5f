import {
  DomainError,
  type InputOf,
  MAX_ARTIFACT_BYTES,
  type OutputOf,
  type UploadName,
  type UploadReceipt,
  abortUpload,
  appendToUpload,
  beginUpload,
  finishUpload,
  forgetUpload,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { appendFile, rm } from 'node:fs/promises';
import { posix } from 'node:path';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { Committer } from '../edits/committer.js';
import { Draft } from '../edits/draft.js';
import { type Entry, contentOf } from '../edits/entry.js';
import { MaskGuard } from '../edits/masks/mask-guard.js';
import { fileError, ifMissing } from '../files/file-errors.js';
import { withFile } from '../files/open-file.js';
import type { Project } from '../projects/project.js';
import { destinationOf } from './destination.js';
import { type Digest, digest, mimeTypeOf } from './digest.js';
import { assertAsPromised, unknownUpload, wrongOffset } from './upload-refusals.js';
import { type UploadRecord, UploadStore } from './upload-store.js';

const MAX_OPEN_UPLOADS = 32;

/** Every artifact that is written, by any tool, is an upload. Each step is safe to repeat. */
@Injectable()
export class Uploads {
  constructor(
    private readonly store: UploadStore,
    private readonly committer: Committer,
    private readonly guard: MaskGuard,
  ) {}

  @Handles(beginUpload)
  begin(input: InputOf<typeof beginUpload>, { project }: ProjectRequest): Promise<OutputOf<typeof beginUpload>> {
    const { uploadId, ...target } = input;
    return this.step(input, async () => {
      const record = await this.find(input, project);
      const receipt = record?.landing?.receipt;
      if (receipt && (await isInPlace(receipt, project))) return { receivedBytes: receipt.bytes };
      await project.write(() => destinationOf(project, target));
      const receivedBytes = await this.store.receivedBytes(uploadId);
      if (record && receivedBytes !== undefined) return { receivedBytes };
      await this.assertRoom(project);
      await this.store.create(uploadId, { format: 1, root: project.root, target });
      return { receivedBytes: 0 };
    });
  }

  @Handles(appendToUpload)
  append(input: InputOf<typeof appendToUpload>, { project }: ProjectRequest): Promise<OutputOf<typeof appendToUpload>> {
    const { uploadId, offset } = input;
    return this.step(input, async () => {
      const record = await this.find(input, project);
      const received = await this.store.receivedBytes(uploadId);
      if (!record || received === undefined) throw unknownUpload();
      const chunk = Buffer.from(input.base64, 'base64');
      const most = record.target.expectedBytes ?? MAX_ARTIFACT_BYTES;
      if (offset > received) throw wrongOffset(`Offset ${offset} leaves a gap.`, received);
      if (offset + chunk.length > most) {
        throw new DomainError(
          'too_large',
          `The chunk would take the upload past ${most} bytes.`,
          'Check its offset and size.',
        );
      }
      // A chunk that is sent again, or that a crash cut short, overlaps what is there.
      const part = this.store.partOf(uploadId);
      const overlap = await withFile(part, input.path, (file) =>
        file.read(offset, Math.min(chunk.length, received - offset)),
      );
      if (!overlap.equals(chunk.subarray(0, overlap.length))) {
        throw wrongOffset(`Other bytes were already received at offset ${offset}.`, received);
      }
      await appendFile(part, chunk.subarray(overlap.length));
      return { receivedBytes: Math.max(received, offset + chunk.length) };
    });
  }

  @Handles(finishUpload)
  finish({ sessionId, ...name }: InputOf<typeof finishUpload>, { project }: ProjectRequest): Promise<UploadReceipt> {
    return this.step(name, async () => {
      const record = await this.find(name, project);
      const earlier = record && (await this.earlierReceipt(name.uploadId, record, project));
      if (earlier) return earlier;
      const part = this.store.partOf(name.uploadId);
      const content = record && (await digestOf(part, name.path));
      if (!record || !content) throw unknownUpload();
      assertAsPromised(content, record.target);

      return project.write(async () => {
        const draft = new Draft(project);
        // The draft looks first, so that a file which appears after the check below fails the transaction.
        const slot = await draft.file(record.target.path);
        const { path, existing } = await destinationOf(project, record.target);
        const receipt = {
          path,
          bytes: content.bytes,
          sha256: content.sha256,
          mimeType: await mimeTypeOf(path, content),
          overwritten: existing !== undefined,
          linkSplit: (existing?.nlink ?? 1) > 1,
        };
        await this.store.save(name.uploadId, { ...record, landing: { receipt } });
        const executable = existing ? undefined : record.target.executable;
        const entry: Entry = {
          sha256: content.sha256,
          file: { path: part, size: content.bytes },
          mode: slot.entry?.mode,
          executable,
        };
        slot.entry = entry;
        await this.guard.checkDraft(draft);
        const write = {
          path: slot.path,
          seen: slot.original.stamp ?? null,
          content: contentOf(entry, path),
          executable,
        };
        await this.committer.commit(project, sessionId, {
          steps: [{ kind: 'write', ...write }],
          changes: draft.changes(),
        });
        await rm(part);
        return receipt;
      });
    });
  }

  @Handles(forgetUpload)
  forget(name: UploadName, { project }: ProjectRequest): Promise<OutputOf<typeof forgetUpload>> {
    return this.step(name, async () => {
      const isOpen = (await this.store.receivedBytes(name.uploadId)) !== undefined;
      if (!isOpen && (await this.find(name, project))) await this.store.remove(name.uploadId);
      return {};
    });
  }

  @Handles(abortUpload)
  abort(name: UploadName, { project }: ProjectRequest): Promise<OutputOf<typeof abortUpload>> {
    return this.step(name, async () => {
      const isOpen = (await this.find(name, project)) && (await this.store.receivedBytes(name.uploadId)) !== undefined;
      if (isOpen) await this.store.remove(name.uploadId);
      return { aborted: isOpen === true };
    });
  }

  private step<Result>({ uploadId, path }: UploadName, work: () => Promise<Result>): Promise<Result> {
    return this.store.exclusively(uploadId, work).catch((error: unknown) => {
      throw fileError(error, path);
    });
  }

  /** An upload answers only to the project and the path that it was begun for. */
  private async find({ uploadId, path }: UploadName, project: Project): Promise<UploadRecord | undefined> {
    const record = await this.store.find(uploadId);
    const spelling = (given: string): string => posix.normalize(given).normalize();
    return record?.root === project.root && spelling(record.target.path) === spelling(path) ? record : undefined;
  }

  /** The part is still there if the runner was killed just after the file landed. */
  private async earlierReceipt(
    id: string,
    { landing }: UploadRecord,
    project: Project,
  ): Promise<UploadReceipt | undefined> {
    const received = await this.store.receivedBytes(id);
    if (!landing || received === undefined) return landing?.receipt;
    if (received !== landing.receipt.bytes || !(await isInPlace(landing.receipt, project))) return undefined;
    await rm(this.store.partOf(id));
    return landing.receipt;
  }

  private async assertRoom(project: Project): Promise<void> {
    const open: { upload_id: string; path: string }[] = [];
    for (const id of await this.store.openIds()) {
      const record = await this.store.find(id);
      if (record?.root === project.root) open.push({ upload_id: id, path: record.target.path });
    }
    if (open.length < MAX_OPEN_UPLOADS) return;
    throw new DomainError(
      'too_many_uploads',
      `The project has ${open.length} unfinished uploads.`,
      'Finish some, or drop them with abort_artifact_upload.',
      { details: { uploads: open.slice(0, 8) } },
    );
  }
}

async function isInPlace({ path, sha256 }: UploadReceipt, project: Project): Promise<boolean> {
  const { real } = await project.resolve(path);
  return (await digestOf(real, path))?.sha256 === sha256;
}

function digestOf(real: string, path: string): Promise<Digest | undefined> {
  return withFile(real, path, digest).catch(ifMissing);
}
