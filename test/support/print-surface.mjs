import { Logger } from '@nestjs/common';
import { subscribe } from 'node:diagnostics_channel';
import { ServerSettings } from '../../dist/apps/server/src/settings/server-settings.js';
import { createServer } from '../../dist/apps/server/src/start-server.js';
import { SCOPES, ToolRegistry, roleNeededFor } from '../../dist/libs/tooling/src/index.js';

const routes = [];
subscribe('fastify.initialization', ({ fastify }) =>
  fastify.addHook('onRoute', ({ method, url }) => {
    for (const verb of [method].flat()) if (/^(GET|POST|PUT|PATCH|DELETE)$/.test(verb)) routes.push(`${verb} ${url}`);
  }),
);
Logger.overrideLogger(['error']);
const app = await createServer({ settings: new ServerSettings(), dataDir: process.argv[2] });
const [tools, workflowTools] = ['coding', 'workflows'].map((suite) =>
  app
    .get(ToolRegistry)
    .all(suite)
    .map((tool) => {
      const { name, aliases, scopes, effect, target } = tool.spec;
      return {
        name,
        aliases,
        scopes,
        effect,
        target,
        role: roleNeededFor(tool.spec),
        schema: tool.inputSchema('full'),
      };
    }),
);
await app.close();
console.log(JSON.stringify({ routes, tools, workflowTools, scopes: SCOPES }));
