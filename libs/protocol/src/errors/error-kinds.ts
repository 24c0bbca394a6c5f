import { browserErrors } from './browser.errors.js';
import { coreErrors } from './core.errors.js';
import { editErrors } from './edit.errors.js';
import { extensionErrors } from './extension.errors.js';
import { gitErrors } from './git.errors.js';
import { jobErrors } from './job.errors.js';
import { navigationErrors } from './navigation.errors.js';
import { searchErrors } from './search.errors.js';
import { teamworkErrors } from './teamwork.errors.js';
import { validationErrors } from './validation.errors.js';
import { workflowErrors } from './workflow.errors.js';

export const RECOVERY = {
  ...coreErrors,
  ...browserErrors,
  ...editErrors,
  ...extensionErrors,
  ...searchErrors,
  ...navigationErrors,
  ...gitErrors,
  ...jobErrors,
  ...validationErrors,
  ...teamworkErrors,
  ...workflowErrors,
};

export type ErrorKind = keyof typeof RECOVERY;

export function isErrorKind(kind: string): kind is ErrorKind {
  return Object.hasOwn(RECOVERY, kind);
}
