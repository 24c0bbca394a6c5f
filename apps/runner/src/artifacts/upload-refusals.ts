import { DomainError, type UploadTarget } from '@farhand/protocol';
import type { Digest } from './digest.js';

export function assertAsPromised(
  { bytes, sha256 }: Digest,
  { expectedBytes = bytes, expectedSha256 = sha256 }: UploadTarget,
): void {
  if (bytes !== expectedBytes) {
    throw new DomainError(
      'upload_incomplete',
      `Only ${bytes} of ${expectedBytes} bytes have arrived.`,
      `Send the rest from offset ${bytes}.`,
      { details: { next_offset: bytes } },
    );
  }
  if (sha256 !== expectedSha256) {
    throw new DomainError(
      'checksum_mismatch',
      `The ${bytes} bytes received do not have the expected SHA-256, so nothing was written.`,
      'Send what is missing, or abort the upload and begin again.',
      { details: { sha256, next_offset: bytes } },
    );
  }
}

export function wrongOffset(cause: string, received: number): DomainError {
  return new DomainError('upload_offset_mismatch', cause, `Continue from offset ${received}.`, {
    details: { next_offset: received },
  });
}

export function unknownUpload(): DomainError {
  return new DomainError(
    'unknown_upload',
    'No open upload has that id and path: it was finished, aborted or left for a day.',
    'Check both, or start again with begin_artifact_upload.',
  );
}
