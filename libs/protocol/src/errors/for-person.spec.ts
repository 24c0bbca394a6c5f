import { expect, test } from '@jest/globals';
import { DomainError } from './domain-error.js';
import type { ErrorKind } from './error-kinds.js';
import { forPerson } from './for-person.js';

const CHECK = 'Check what you entered, or reload the page.';

test.each<[ErrorKind, string, string]>([
  ['job_not_found', 'Call list_jobs.', 'Look for it under Projects, or ask its maintainer for access.'],
  ['invalid_arguments', '/api/admin/openapi.json describes the fields.', CHECK],
  ['unknown_sealed_diff', 'finish_coding_task gives the id.', CHECK],
  ['too_large', 'Ask for less.', CHECK],
  [
    'snapshot_too_large',
    'Or ask the user to raise snapshots.max_files.',
    "Or ask the runner's owner to raise snapshots.max_files.",
  ],
  ['invalid_arguments', 'Change those of agent:box:my_shop.', 'Change those of agent:box:my_shop.'],
  ['already_exists', 'Choose another.', 'Choose another.'],
  ['agent_offline', '', ''],
])('%s: "%s" is put to a person as "%s"', (kind, next, expected) => {
  const error = forPerson(new DomainError(kind, 'The cause.', next, { stateChanged: null }));
  expect(error.toWire()).toMatchObject({ kind, message: 'The cause.', next: expected, stateChanged: null });
});
