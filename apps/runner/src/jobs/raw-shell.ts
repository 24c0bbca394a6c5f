import { DomainError } from '@farhand/protocol';
import type { RunnerConfig } from '../config/runner-config.js';

export function requireRawShell({ settings }: RunnerConfig): void {
  if (settings.policy.allow_raw_shell) return;
  throw new DomainError(
    'permission_denied',
    "The runner's owner has turned free-form commands off (allow_raw_shell = false).",
    'Use project_validate, or ask the user to run the command.',
  );
}
