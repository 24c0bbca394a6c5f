import { afterEach, expect, jest, test } from '@jest/globals';
import { Mutex } from 'async-mutex';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { folder } from '../../../../test/support/folders.js';
import { Project } from '../projects/project.js';
import { HistoryExpiry } from './history-expiry.js';
import { Trash } from './trash.js';

afterEach(() => jest.restoreAllMocks());

test.each([true, false])(
  "a closed session's log and old checks go in their time, with allow_patch %s",
  async (allow_patch) => {
    const dataDir = folder({ 'site/undo/done/closed': '', 'site/undo/open/log': '', 'site/check-runs/run': '' });
    const project = new Project({ allow_patch }, join(dataDir, 'gone'), join(dataDir, 'site'), {}, () => new Mutex());
    const snapshots = { of: () => ({ baselines: { ids: async () => [], timeOf: async () => 0 } }) };
    const expiry = new HistoryExpiry(snapshots, { emit: () => undefined }, {}, new Trash({ dataDir }));
    const today = Date.now();
    const leftOn = async (day) => {
      jest.spyOn(Date, 'now').mockReturnValue(today + day * 86_400_000);
      await expiry.expire(project);
      return ['undo', 'check-runs'].flatMap((part) => readdirSync(join(project.stateDir, part)));
    };
    expect(await leftOn(29)).toEqual(['done', 'open', 'run']);
    expect(await leftOn(31)).toEqual(['open', 'run']);
    expect(await leftOn(61)).toEqual(['open']);
  },
);
