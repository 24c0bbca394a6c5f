import { join } from 'node:path';
import { type Env } from '../../support/processes.js';
import { startRunner, startServer } from '../../support/product.js';

/** One server and one runner for all of a test file's folders, since a start costs seconds. */
export async function site<Name extends string>(folders: Record<Name, string>, settings = {}, env: Env = {}) {
  const server = await startServer();
  const runner = await startRunner(server.url, folders, settings, env);
  const id = (name: Name) => `agent:workstation:${name}`;
  return {
    server,
    runner,
    project: (name: Name) => server.caller.with({ project: id(name) }),
    /** Returns once the session's baseline has been taken, so that a test may write to the folder directly. */
    async session(name: Name) {
      const session = await server.caller.session(id(name));
      await session.call('show_changes', { since: 'session' });
      return session;
    },
    stores: join(runner.data, 'runner/projects'),
  };
}

export const pathsOf = ({ files }: { files: { path: string }[] }) => files.map(({ path }) => path).sort();
