import { afterEach, expect, jest, test } from '@jest/globals';
import { Logger } from '@nestjs/common';
import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { folder } from '../../../../test/support/folders.js';
import { Notices } from './notices.js';
import { SandboxExpiry } from './sandbox-expiry.js';
import { Trash } from './trash.js';

Logger.overrideLogger(false);
afterEach(() => jest.restoreAllMocks());

test("old temporary files go once that was announced, but not through a link in a folder's place", async () => {
  const [dataDir, outside] = [folder({ 'site/sandbox/var-tmp/old': '' }), folder({ old: '' })];
  const site = { name: 'shop', stateDir: join(dataDir, 'site'), isQuiet: () => true };
  symlinkSync(outside, join(site.stateDir, 'sandbox/tmp'));
  const config = { dataDir, settings: { max_sandbox_mb: 1 } };
  const notices = new Notices(config);
  const vacant = { ifVacant: async (_, work) => work() };
  const expiry = new SandboxExpiry(config, { dir: () => dataDir }, vacant, notices, new Trash(config));
  const today = Date.now();
  const leftOn = async (day) => {
    jest.spyOn(Date, 'now').mockReturnValue(today + day * 86_400_000);
    await expiry.bound(site);
    return [readdirSync(join(site.stateDir, 'sandbox/var-tmp')), notices.takeNoteFor(site.stateDir)];
  };
  expect(await leftOn(22)).toEqual([['old'], undefined]);
  expect(await leftOn(40)).toEqual([['old'], expect.stringContaining('unchanged for 30 days in /tmp')]);
  expect(await leftOn(48)).toEqual([[], undefined]);
  expect(readdirSync(outside)).toEqual(['old']);
});
