import { Authenticator } from '@farhand/identity';
import { DomainError, MAX_MESSAGE_BYTES } from '@farhand/protocol';
import { type Principal, failure } from '@farhand/tooling';
import type { INestApplicationContext } from '@nestjs/common';
import { WsAdapter } from '@nestjs/platform-ws';
import type { IncomingMessage } from 'node:http';
import type { VerifyClientCallbackAsync } from 'ws';

export type RunnerUpgrade = IncomingMessage & { principal: Principal };

/** Authenticates a runner before its connection is upgraded, so that a stranger gets a plain 401 and no socket. */
export class RunnerSocketAdapter extends WsAdapter {
  private readonly authenticator: Authenticator;

  constructor(app: INestApplicationContext) {
    super(app, { maxPayload: MAX_MESSAGE_BYTES });
    this.authenticator = app.get(Authenticator);
  }

  override create(port: number, options?: Record<string, unknown>): unknown {
    const verifyClient: VerifyClientCallbackAsync = ({ req }, done) => {
      try {
        (req as RunnerUpgrade).principal = this.authenticator.authenticate(req.headers.authorization, 'runner');
        done(true);
      } catch (error) {
        if (!(error instanceof DomainError)) throw error;
        done(false, error.kind === 'unauthorized' ? 401 : 403, JSON.stringify(failure(error)), {
          'Content-Type': 'application/json',
        });
      }
    };
    return super.create(port, { ...options, verifyClient });
  }

  override bindMessageHandlers(): void {
    // The gateway reads its own messages; the default binding would parse each of them a second time.
  }
}
