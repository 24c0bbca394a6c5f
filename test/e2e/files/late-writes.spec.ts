import { afterAll, beforeAll, beforeEach, describe, expect, it } from '@jest/globals';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { folder, writeFiles } from '../../support/folders.js';
import { connect, startServer } from '../../support/product.js';
import { codex, empty, treeOf } from './workbench.js';

const OTHER_DISK = existsSync('/dev/shm') && mkdtempSync('/dev/shm/farhand-test-');
afterAll(() => OTHER_DISK && rmSync(OTHER_DISK, { recursive: true }));

let server;
beforeAll(async () => void (server = await startServer()));

// On another disk than the runner's data, a backup cannot be a hard link.
describe.each([['the same disk', folder()], ...(OTHER_DISK ? [['another disk', OTHER_DISK]] : [])])(
  "a write between an edit's last check and its rename, on %s",
  (disk, dir) => {
    const faultFile = join(folder(), 'fault.json');
    let session;
    let project;
    beforeAll(async () => {
      const env = { NODE_OPTIONS: `--import ${new URL('./faults.mjs', import.meta.url)}`, FAULT_FILE: faultFile };
      ({ project } = await connect(server.url, dir, { env, clientId: disk.replaceAll(' ', '-') }));
    });
    beforeEach(async () => {
      empty(dir);
      writeFiles(dir, { log: 'old\nmiddle\nend\n' });
      session = await server.caller.session(project);
    });

    const racing = (flag, text, ...patch) => {
      writeFileSync(faultFile, JSON.stringify({ dir, step: 1, fault: { path: join(dir, 'log'), text, flag } }));
      return session.call('apply_patch', { patch: codex(...patch) });
    };
    const EDIT = ['*** Update File: log', '-old', '+newer'];
    const STALE = { success: false, output: { error_kind: 'stale_file_revision', state_changed: false } };

    it('stays at the end of the edited file if it was appended, and through an undo', async () => {
      expect((await racing('a', 'theirs\n', ...EDIT)).success).toBe(true);
      expect(treeOf(dir)).toEqual({ log: 'newer\nmiddle\nend\ntheirs\n' });
      await session.ok('undo_session_changes');
      expect(treeOf(dir)).toEqual({ log: 'old\nmiddle\nend\ntheirs\n' });
    });

    it('fails the edit and stays if it rewrote the file', async () => {
      expect(await racing('w', 'a longer text than it had before\n', ...EDIT)).toMatchObject(STALE);
      expect(treeOf(dir)).toEqual({ log: 'a longer text than it had before\n' });
    });

    it('fails a deletion and stays', async () => {
      expect(await racing('a', 'theirs\n', '*** Delete File: log')).toMatchObject(STALE);
      expect(treeOf(dir)).toEqual({ log: 'old\nmiddle\nend\ntheirs\n' });
    });
  },
);
