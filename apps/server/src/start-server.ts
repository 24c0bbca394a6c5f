import { Drain } from '@farhand/cluster';
import { ifDiskFull } from '@farhand/database';
import { Authenticator, OneTimeCodes } from '@farhand/identity';
import { DomainError, errorCode, errorMessage, makeDataFolder } from '@farhand/protocol';
import { RunnerSocketAdapter } from '@farhand/runners';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { AllowedOrigins } from './http/allowed-origins.js';
import { SMALL_BODY_BYTES, allowLargeCalls } from './http/body-limits.js';
import { allowBrowserClients } from './http/cors.js';
import { ServerAddress } from './http/server-address.js';
import { dropStalledReaders, requestTimeouts } from './http/slow-clients.js';
import { Requests, requestId } from './operations/requests.js';
import { ServerModule } from './server.module.js';
import { type Sharing, accessOptions } from './settings/access-options.js';
import type { ServerSettings } from './settings/server-settings.js';

const SETUP_LIFETIME_MS = 24 * 60 * 60 * 1000;

interface ServerOptions {
  settings: ServerSettings;
  dataDir: string;
  sharing?: Sharing;
}

interface RunningServer {
  address: ServerAddress;
  /** The one-time link that makes the first admin, if there is no user. */
  setupUrl: string | undefined;
  close(): Promise<void>;
}

/** The server with its database open and migrated, not yet listening. */
export async function createServer({ settings, dataDir, sharing }: ServerOptions): Promise<NestFastifyApplication> {
  makeDataFolder(dataDir);
  const root = ServerModule.forRoot(settings, dataDir, accessOptions(settings, dataDir, sharing));
  const clientTimeoutMs = settings.CLIENT_TIMEOUT_SECS * 1000;
  const http = new FastifyAdapter({
    ...requestTimeouts(clientTimeoutMs),
    bodyLimit: SMALL_BODY_BYTES,
    forceCloseConnections: true,
    genReqId: requestId,
    trustProxy: settings.TRUSTED_PROXIES.length > 0 && settings.TRUSTED_PROXIES,
    // A project's id and an OAuth client's address are path parameters.
    routerOptions: { maxParamLength: 2048 },
  });
  const app = await NestFactory.create<NestFastifyApplication>(root, http, { abortOnError: false });
  await allowBrowserClients(http.getInstance(), app.get(AllowedOrigins));
  allowLargeCalls(http.getInstance(), app.get(Authenticator));
  dropStalledReaders(http.getInstance(), clientTimeoutMs);
  return app.useWebSocketAdapter(new RunnerSocketAdapter(app, settings.TRUSTED_PROXIES)).init();
}

export async function startServer(options: ServerOptions & { host: string; port: number }): Promise<RunningServer> {
  const { host, port } = options;
  const app = await createServer(options);
  const setup = await app.get(OneTimeCodes).issueSetup(SETUP_LIFETIME_MS).catch(ifDiskFull);
  const requests = new Requests(app.getHttpAdapter().getInstance(), options.settings.LOG_REQUESTS);
  try {
    await app.listen(port, host);
  } catch (error) {
    await app.close();
    throw new DomainError(
      // Its holder may be the server that this one replaces.
      errorCode(error) === 'EADDRINUSE' ? 'service_unavailable' : 'io_error',
      `Cannot listen on ${host}:${port} (${errorMessage(error)}).`,
      'Choose another with --port or --host; --port 0 takes any free port.',
    );
  }
  // Runners stay connected until the calls that need them are answered.
  const close = async (): Promise<void> => {
    app.get(Drain).begin();
    app.getHttpServer().close();
    await requests.finished(options.settings.DRAIN_SECS * 1000);
    await app.close();
  };
  const address = app.get(ServerAddress);
  return { address, setupUrl: setup ? `${address.public}/setup/${setup}` : undefined, close };
}
