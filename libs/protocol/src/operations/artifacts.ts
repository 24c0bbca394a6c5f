import { z } from 'zod';
import { OpaqueId } from '../ids.js';
import { defineOperation } from '../operation.js';

export const MAX_ARTIFACT_BYTES = 256 * 1024 * 1024;
export const ARTIFACT_CHUNK_BYTES = 1024 * 1024;

const Sha256 = z.string().regex(/^[0-9a-f]{64}$/);
const Size = z.int().min(0).max(MAX_ARTIFACT_BYTES);
const Chunk = z.string().max(4 * Math.ceil(ARTIFACT_CHUNK_BYTES / 3));

export const FileDescription = z.discriminatedUnion('status', [
  z.object({ path: z.string(), status: z.literal('verified'), bytes: Size, sha256: Sha256, mimeType: z.string() }),
  z.object({ path: z.string(), status: z.literal('missing') }),
  z.object({ path: z.string(), status: z.literal('unavailable'), reason: z.string() }),
]);
export type FileDescription = z.infer<typeof FileDescription>;

/** Hashes each file afresh. The answers are in the order of the paths, and each repeats its path as given. */
export const describeFiles = defineOperation({
  name: 'artifacts.describe',
  scope: 'project',
  effect: 'read',
  input: z.object({ paths: z.array(z.string()).max(64) }),
  output: z.array(FileDescription),
});

export const Artifact = z.object({
  path: z.string(),
  bytes: Size,
  sha256: Sha256,
  mimeType: z.string().regex(/^[\w.+-]+\/[\w.+-]+$/),
  /** Its first bytes are those of a picture that a model can be shown. */
  isImage: z.boolean(),
  executable: z.boolean(),
  /** Changes whenever the file does. Reads quote it, so that their chunks are all of one version. */
  stamp: z.string(),
});
export type Artifact = z.infer<typeof Artifact>;

export const openArtifact = defineOperation({
  name: 'artifacts.open',
  scope: 'project',
  effect: 'read',
  input: z.object({ path: z.string(), expectedSha256: Sha256.optional() }),
  output: Artifact,
});

export const readArtifact = defineOperation({
  name: 'artifacts.read',
  scope: 'project',
  effect: 'read',
  input: z.object({
    path: z.string(),
    stamp: z.string(),
    offset: Size,
    length: z.int().min(0).max(ARTIFACT_CHUNK_BYTES),
  }),
  output: z.object({ base64: Chunk }),
});

export const UploadTarget = z.object({
  path: z.string(),
  overwrite: z.boolean(),
  /** Applies to a new file. One that is replaced keeps its mode. */
  executable: z.boolean().optional(),
  expectedBytes: Size.optional(),
  expectedSha256: Sha256.optional(),
});
export type UploadTarget = z.infer<typeof UploadTarget>;

export const UploadReceipt = z.object({
  path: z.string(),
  bytes: Size,
  sha256: Sha256,
  mimeType: z.string(),
  overwritten: z.boolean(),
  /** The file that was replaced had other hard links, which keep the old content. */
  linkSplit: z.boolean(),
});
export type UploadReceipt = z.infer<typeof UploadReceipt>;

const UploadName = z.object({ uploadId: OpaqueId, path: z.string() });
export type UploadName = z.infer<typeof UploadName>;

const UploadProgress = z.object({ receivedBytes: Size });

/** An upload of this id is taken up where it stopped, which is its end if its file has landed and is still as it was. */
export const beginUpload = defineOperation({
  name: 'artifacts.upload.begin',
  scope: 'project',
  effect: 'repeatable',
  input: UploadTarget.extend({ uploadId: OpaqueId }),
  output: UploadProgress,
});

export const appendToUpload = defineOperation({
  name: 'artifacts.upload.append',
  scope: 'project',
  effect: 'repeatable',
  input: UploadName.extend({ offset: Size, base64: Chunk }),
  output: UploadProgress,
});

export const finishUpload = defineOperation({
  name: 'artifacts.upload.finish',
  scope: 'project',
  effect: 'repeatable',
  input: UploadName.extend({ sessionId: OpaqueId.optional() }),
  output: UploadReceipt,
});

/** The caller is told how the upload ended, so the same id begins a new one from now on. */
export const forgetUpload = defineOperation({
  name: 'artifacts.upload.forget',
  scope: 'project',
  effect: 'repeatable',
  input: UploadName,
  output: z.object({}),
});

export const abortUpload = defineOperation({
  name: 'artifacts.upload.abort',
  scope: 'project',
  effect: 'repeatable',
  input: UploadName,
  output: z.object({ aborted: z.boolean() }),
});
