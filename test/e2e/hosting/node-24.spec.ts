import { expect, test } from '@jest/globals';
import { join } from 'node:path';
import { Caller } from '../../support/caller.js';
import { folder, repository } from '../../support/folders.js';
import { runFarhand, startFarhand } from '../../support/processes.js';
import { connect, startServer } from '../../support/product.js';
import { TOOLCHAINS, needing } from '../validation/workbench.js';

const TEST_NODE = join(TOOLCHAINS, 'node-24/bin/node');

needing([`'${TEST_NODE}' --version`], "on the image's Node", () => {
  test('a line separator in a text stops neither a command nor a restore', async () => {
    const env = { TEST_NODE, FARHAND_DATABASE_URL: '', FARHAND_SHARED_KEY_ENABLED: 'true' };
    const text = 'a\u2028b\u2029c';
    const server = await startServer(env);
    const session = await server.caller.session((await connect(server.url, repository(), { env })).project);
    expect(await session.ok('run_shell', { command: `printf '${text}'` })).toMatchObject({ stdout_tail: text });
    await session.ok('post_session_message', { kind: 'note', message: text });

    const [file, data] = [join(folder(), 'backup.gz'), folder()];
    await runFarhand(['backup', file, '--data', server.data], env);
    expect(await runFarhand(['restore', file, '--data', data], env)).toMatchObject({
      stdout: expect.stringContaining(`into ${data}`),
      stderr: '',
    });
    const restored = await startFarhand(['server', '--port', '0', '--data', data], env);
    const { session_id } = session.opened;
    const { messages } = await new Caller(restored.url, server.caller.token).ok('list_session_messages', {
      session_id,
    });
    expect(messages).toMatchObject([{ message: text }]);
  });
});
