import { ToolInvoker, ToolRegistry } from '@farhand/tooling';
import { LOCAL_CALLER, toWorkflowResult, workflowServer } from '@farhand/workflows';
import type { Server } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { once } from 'node:events';
import { announce, runInForeground } from '../foreground.js';
import { dataDirOf, openLocalApp } from './local-app.js';
import { serveHttp } from './serve-http.js';
import { type ServeOptions, serveSettings } from './serve-settings.js';

export function serve(options: ServeOptions): Promise<void> {
  return runInForeground(async ({ keep, environment }) => {
    const dataDir = dataDirOf(options.data);
    const { local, address, ignored } = serveSettings(options, dataDir);
    const { root, workspace } = local;
    const app = keep(await openLocalApp(dataDir, local));
    const [registry, invoker] = [app.get(ToolRegistry), app.get(ToolInvoker)];
    const newServer = (): Server =>
      workflowServer(registry, LOCAL_CALLER.principal, async (name, args) =>
        toWorkflowResult(await invoker.invoke(name, args, LOCAL_CALLER)),
      );
    const facts = { root, workspace, data: dataDir, ignored };
    const remark = ignored.length > 0 ? ` These are set, and have no effect: ${ignored.join(', ')}.` : '';
    if (address) {
      const { url } = keep(await serveHttp(newServer, { ...address, root, token: environment.get('WORKFLOW_TOKEN') }));
      announce(options.json, { ...facts, url }, `Serving the workflows in ${root} at ${url}.${remark}`);
      return;
    }
    const stdio = serveStdio(newServer);
    keep({ close: () => stdio.close(), ended: once(process.stdin, 'end').then(() => undefined) });
    console.error(options.json ? JSON.stringify(facts) : `Serving the workflows in ${root} over stdio.${remark}`);
  });
}
