import { DomainError } from '@farhand/protocol';
import { type Caller, PROFILES, type Principal } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { ServerSettings } from '../settings/server-settings.js';
import { ServerAddress } from './server-address.js';

/** Reads what an HTTP request says about its host: which half of a result it shows, and how long it waits. */
@Injectable()
export class Callers {
  constructor(
    private readonly settings: ServerSettings,
    private readonly address: ServerAddress,
  ) {}

  of(principal: Principal, { id, headers, query }: FastifyRequest, { raw: response }: FastifyReply): Caller {
    const { MCP_HOST_PROFILE, MCP_HOST_BUDGET_SECS } = this.settings;
    const profile = headers['x-webcodex-mcp-profile'] ?? (query as Record<string, unknown>).profile ?? MCP_HOST_PROFILE;
    const budget = String(headers['x-webcodex-mcp-budget-secs'] ?? MCP_HOST_BUDGET_SECS);
    if (!/^0*[1-9]\d*$/.test(budget)) {
      throw new DomainError(
        'invalid_arguments',
        'X-WebCodex-MCP-Budget-Secs must be one whole number of seconds.',
        'Correct it or leave it out.',
      );
    }
    return {
      principal,
      requestId: id,
      profile: oneOf(PROFILES, profile, 'X-WebCodex-MCP-Profile or ?profile='),
      budgetSecs: Math.min(Number(budget), MCP_HOST_BUDGET_SECS),
      publicUrl: this.address.public,
      onHangUp: (listener) =>
        response.once('close', () => {
          if (!response.writableFinished) listener();
        }),
    };
  }
}

export function oneOf<Choice extends string>(choices: readonly Choice[], given: unknown, name: string): Choice {
  const choice = choices.find((candidate) => candidate === given);
  if (choice === undefined)
    throw new DomainError(
      'invalid_arguments',
      `${name} must be one of ${choices.join(', ')}.`,
      'Correct it or leave it out.',
    );
  return choice;
}
