import { expect, test } from '@jest/globals';
import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { folder } from '../../../../test/support/folders.js';
import { SandboxExpiry } from './sandbox-expiry.js';
import { Trash } from './trash.js';

test("nothing is cleared through a link that took the place of a sandbox's folder", async () => {
  const [dataDir, outside] = [folder({ 'site/sandbox/var-tmp/old': '' }), folder({ old: '' })];
  const sandbox = join(dataDir, 'site/sandbox');
  symlinkSync(outside, join(sandbox, 'tmp'));
  const vacant = { ifVacant: async (_, work) => work() };
  const expiry = new SandboxExpiry(undefined, undefined, vacant, undefined, new Trash({ dataDir }));
  const site = { name: 'shop', stateDir: join(dataDir, 'site'), isQuiet: () => true };
  await expiry.clear(site, () => ['tmp/old', 'var-tmp/old'].map((path) => join(sandbox, path)));
  expect([readdirSync(outside), readdirSync(join(sandbox, 'var-tmp'))]).toEqual([['old'], []]);
});
