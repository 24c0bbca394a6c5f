import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { ServerSettings } from '../settings/server-settings.js';

const LOOPBACK_FOR: Record<string, string> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

/** Where the server can be reached, once it listens. Neither address ends in a slash. */
@Injectable()
export class ServerAddress {
  constructor(
    private readonly settings: ServerSettings,
    private readonly http: HttpAdapterHost,
  ) {}

  /** From this machine. */
  get local(): string {
    const { address, family, port } = (this.http.httpAdapter.getHttpServer() as Server).address() as AddressInfo;
    const host = LOOPBACK_FOR[address] ?? address;
    return `http://${family === 'IPv6' ? `[${host}]` : host}:${port}`;
  }

  /** From a client. It never comes from a request's headers, which the sender chooses. */
  get public(): string {
    return this.settings.PUBLIC_URL?.replace(/\/+$/, '') ?? this.local;
  }
}
