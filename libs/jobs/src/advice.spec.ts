import { expect, test } from '@jest/globals';
import { adviceFor } from './advice.js';

test.each([
  ['the input device is not a TTY', true],
  ['Vim: Warning: Input is not from a terminal', true],
  ['stty: standard input: Inappropriate ioctl for device', true],
  ['bash: /dev/tty: No such device or address', true],
  ['TypeError: process.stdin.setRawMode is not a function', true],
  ['This command requires an interactive terminal.', true],
  ['FAIL terminal.spec.ts: expected a tty', false],
  ['Error: not a terminally ill patient', false],
])('%s', (output, isNamed) => {
  expect(adviceFor({ tool: 'run_shell', status: 'failed' }, output).hint !== undefined).toBe(isNamed);
  expect(adviceFor({ tool: 'run_shell', status: 'completed' }, output)).toEqual({});
  expect(adviceFor({ tool: 'project_validate', status: 'failed' }, output)).toEqual({});
});
