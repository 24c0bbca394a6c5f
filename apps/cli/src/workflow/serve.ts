import { DomainError } from '@farhand/protocol';
import { ToolInvoker, ToolRegistry } from '@farhand/tooling';
import { LOCAL_CALLER, toWorkflowResult, workflowServer } from '@farhand/workflows';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { runInForeground } from '../foreground.js';
import { describeFolder } from '../locations.js';
import { dataDirOf, openLocalApp } from './local-app.js';

export interface ServeOptions {
  root: string;
  workspace?: string;
  repo?: string;
  data?: string;
  enforcement: 'refuse' | 'warn';
  json?: boolean;
}

export function serve(options: ServeOptions): Promise<void> {
  return runInForeground(async ({ keep }) => {
    const root = resolve(options.root);
    const dataDir = dataDirOf(options.data);
    const place = placeOf(options, dataDir);
    const app = keep(await openLocalApp(dataDir, { root, ...place, enforce: options.enforcement === 'refuse' }));
    const [registry, invoker] = [app.get(ToolRegistry), app.get(ToolInvoker)];
    const call: Parameters<typeof workflowServer>[2] = async (name, args) =>
      toWorkflowResult(await invoker.invoke(name, args, LOCAL_CALLER));
    const stdio = serveStdio(() => workflowServer(registry, LOCAL_CALLER.principal, call));
    keep({ close: () => stdio.close(), ended: once(process.stdin, 'end').then(() => undefined) });
    const facts = { root, workspace: place.workspace, data: dataDir };
    console.error(options.json ? JSON.stringify(facts) : `Serving the workflows in ${root} over stdio.`);
  });
}

function placeOf({ workspace, repo }: ServeOptions, dataDir: string): { workspace: string; repo?: string } {
  if (repo === undefined || existsSync(repo)) return { workspace: describeFolder(repo ?? workspace ?? '.').path };
  if (/^\w[\w.-]*\/\w[\w.-]*$/.test(repo)) return { workspace: join(dataDir, 'projects', repo), repo };
  throw new DomainError('invalid_arguments', `--repo ${repo} is neither a folder nor owner/name.`, 'Check it.');
}
