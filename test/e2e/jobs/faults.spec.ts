import { expect, it } from '@jest/globals';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

it('loses nothing and repeats nothing under seeded kills and cut links', async () => {
  const script = new URL('../../bench/job-faults.mjs', import.meta.url).pathname;
  const { stdout } = await promisify(execFile)(process.execPath, [script, '--jobs=24', '--faults=6']);
  expect(JSON.parse(stdout)).toMatchObject({ sound: 24, lost: 0, ranTwice: 0, brokenLogs: 0 });
});
