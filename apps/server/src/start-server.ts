import type { IdentityOptions } from '@farhand/identity';
import { DomainError, errorMessage } from '@farhand/protocol';
import { RunnerSocketAdapter } from '@farhand/runners';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { mkdirSync } from 'node:fs';
import { MAX_BODY_BYTES } from './http/http-error.filter.js';
import { ServerAddress } from './http/server-address.js';
import { ServerModule } from './server.module.js';
import { storedBootstrapToken } from './settings/bootstrap-token.js';
import type { ServerSettings } from './settings/server-settings.js';

interface ServerOptions {
  settings: ServerSettings;
  dataDir: string;
  presets?: IdentityOptions['presets'];
}

export interface RunningServer {
  localUrl: string;
  publicUrl: string;
  close(): Promise<void>;
}

/** The server with its database open and migrated, not yet listening. */
export async function createServer({
  settings,
  dataDir,
  presets = [],
}: ServerOptions): Promise<NestFastifyApplication> {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const admin = {
    token: settings.TOKEN ?? storedBootstrapToken(dataDir),
    credential: { principal: { ownerId: 'bootstrap', scopes: [] }, surfaces: ['admin'] as const },
  };
  const root = ServerModule.forRoot(settings, dataDir, {
    sharedKeysEnabled: settings.SHARED_KEY_ENABLED,
    presets: [admin, ...presets],
  });
  const http = new FastifyAdapter({ bodyLimit: MAX_BODY_BYTES, forceCloseConnections: true });
  const app = await NestFactory.create<NestFastifyApplication>(root, http, { abortOnError: false });
  return app.useWebSocketAdapter(new RunnerSocketAdapter(app)).init();
}

export async function startServer(options: ServerOptions & { host: string; port: number }): Promise<RunningServer> {
  const { host, port } = options;
  const app = await createServer(options);
  try {
    await app.listen(port, host);
  } catch (error) {
    await app.close();
    throw new DomainError(
      'io_error',
      `Cannot listen on ${host}:${port} (${errorMessage(error)}).`,
      'Choose another with --port or --host; --port 0 takes any free port.',
    );
  }
  const address = app.get(ServerAddress);
  return { localUrl: address.local, publicUrl: address.public, close: () => app.close() };
}
