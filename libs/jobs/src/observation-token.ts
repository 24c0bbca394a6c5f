import { DomainError, type LogPosition } from '@farhand/protocol';

const TOKEN = /^([\w-]{3})\.([\da-z]{1,10})\.([\da-z]{1,10})$/;

/** A place in a job's output. It holds no server state, and a little of the id catches a token of another job. */
export function observationToken(jobId: string, { stdout, stderr }: LogPosition): string {
  return [jobId.slice(-3), stdout.toString(36), stderr.toString(36)].join('.');
}

export function positionOf(jobId: string, token: string): LogPosition {
  const [, mark, stdout = '', stderr = ''] = TOKEN.exec(token) ?? [];
  if (mark !== jobId.slice(-3)) {
    throw new DomainError('invalid_arguments', 'That observation token is not from this job.', 'Leave it out.');
  }
  return { stdout: parseInt(stdout, 36), stderr: parseInt(stderr, 36) };
}
