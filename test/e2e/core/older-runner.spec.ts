import { expect, test } from '@jest/globals';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { folder } from '../../support/folders.js';
import { meddlingLink } from '../../support/meddling-link.js';
import { startRunner, startServer } from '../../support/product.js';

test('a runner that cannot resolve a path for the policy makes no project, and is named as the side to upgrade', async () => {
  const server = await startServer();
  const link = await meddlingLink(server.url);
  const root = folder();
  await startRunner(link.url, { root });
  // The real runner then answers as one that has never heard of the operation.
  link.toRunner = (frame) => [frame.replace('projects.locateRoot', 'projects.unheardOf')];
  link.toServer = (frame) => [frame.replace('projects.unheardOf', 'projects.locateRoot')];

  const path = join(root, 'new');
  expect(
    await server.caller.fails('create_project', { client_id: 'workstation', id: 'new', name: 'New', path }),
  ).toMatchObject({
    error_kind: 'agent_capability_unavailable',
    state_changed: false,
    error: expect.stringMatching(/^The runner is older than the server, .* upgrade the runner to Farhand \d/),
  });
  expect(existsSync(path)).toBe(false);
  link.close();
});
