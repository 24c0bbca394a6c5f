import type { PublicAddress } from '@farhand/identity';
import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { ServerSettings } from '../settings/server-settings.js';

const LOOPBACK_FOR: Record<string, string> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

/** Where the server can be reached, once it listens. Neither address ends in a slash. */
@Injectable()
export class ServerAddress implements PublicAddress {
  /** Set when a tunnel opens, which can only be once the server listens. */
  tunnel?: string;

  /** Spelt as URL parsers write it, since OAuth clients compare it letter for letter. */
  private readonly configured?: string;
  private listening?: string;

  constructor(
    { PUBLIC_URL }: ServerSettings,
    private readonly http: HttpAdapterHost,
  ) {
    this.configured = PUBLIC_URL && new URL(PUBLIC_URL).href.replace(/\/+$/, '');
  }

  /** From this machine. */
  get local(): string {
    if (this.listening) return this.listening;
    const { address, family, port } = (this.http.httpAdapter.getHttpServer() as Server).address() as AddressInfo;
    const host = LOOPBACK_FOR[address] ?? address;
    return (this.listening = `http://${family === 'IPv6' ? `[${host}]` : host}:${port}`);
  }

  /** From a client. It never comes from a request's headers, which the sender chooses. */
  get public(): string {
    return this.tunnel ?? this.configured ?? this.local;
  }
}
