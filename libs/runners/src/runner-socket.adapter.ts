import { Authenticator, type Credential, Denials } from '@farhand/identity';
import { DomainError, LINK_PATH, MAX_MESSAGE_BYTES } from '@farhand/protocol';
import { failure } from '@farhand/tooling';
import proxyAddr from '@fastify/proxy-addr';
import type { INestApplicationContext } from '@nestjs/common';
import { WsAdapter } from '@nestjs/platform-ws';
import type { IncomingMessage } from 'node:http';
import type { VerifyClientCallbackAsync } from 'ws';

export type RunnerUpgrade = IncomingMessage & { credential: Credential };

const AS_JSON = { 'Content-Type': 'application/json' };

/** Authenticates a runner before its connection is upgraded, so that a stranger gets a plain 401 and no socket. */
export class RunnerSocketAdapter extends WsAdapter {
  private readonly authenticator: Authenticator;
  private readonly denials: Denials;

  constructor(
    app: INestApplicationContext,
    private readonly trustedProxies: string[],
  ) {
    super(app, { maxPayload: MAX_MESSAGE_BYTES });
    this.authenticator = app.get(Authenticator);
    this.denials = app.get(Denials);
  }

  override create(port: number, options?: Record<string, unknown>): unknown {
    const verifyClient: VerifyClientCallbackAsync = ({ req }, done) => {
      this.admit(req).then(
        (refusal) => {
          if (!refusal) done(true);
          else done(false, refusal.kind === 'unauthorized' ? 401 : 403, JSON.stringify(failure(refusal)), AS_JSON);
        },
        (error: unknown) => {
          this.logger.error(error);
          done(false, 500);
        },
      );
    };
    return super.create(port, { ...options, verifyClient });
  }

  private async admit(request: IncomingMessage): Promise<DomainError | undefined> {
    // An upgrade does not pass through Fastify, which finds every other request's address this way.
    const address = proxyAddr(request, this.trustedProxies);
    try {
      const credential = await this.authenticator.authenticate(request.headers.authorization, 'runner', address);
      Object.assign(request, { credential });
      return undefined;
    } catch (error) {
      if (!(error instanceof DomainError)) throw error;
      await this.denials.record(error, `GET ${LINK_PATH}`, { address });
      return error;
    }
  }

  override bindMessageHandlers(): void {
    // The gateway reads its own messages; the default binding would parse each of them a second time.
  }
}
