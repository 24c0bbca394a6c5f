import { DomainError } from '@farhand/protocol';

export function unknownJob(): DomainError {
  return new DomainError(
    'job_log_expired',
    'The runner holds no output of this job: it never started, or its log has been deleted by age or quota.',
    'Run the command again if you need it.',
  );
}
