import { expect, it } from '@jest/globals';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { endTree, identify } from './process-tree.js';

it('leaves alone a process that only has the same id', async () => {
  const child = spawn('cat', { detached: true });
  const identity = await identify(child.pid);
  await endTree({ pid: child.pid, born: 'earlier' });
  child.stdin.write('alive');
  expect(String(await once(child.stdout, 'data'))).toBe('alive');

  const exited = once(child, 'exit');
  await endTree(identity);
  expect(await exited).toEqual([null, 'SIGTERM']);
});
