import { LOOPBACK } from '@farhand/sign-in';
import { Injectable } from '@nestjs/common';
import { ServerSettings } from '../settings/server-settings.js';
import { ServerAddress } from './server-address.js';

/** The web pages that may call the server: its own, those on loopback, and those that the settings name. */
@Injectable()
export class AllowedOrigins {
  private readonly named: Set<string>;

  constructor(
    { ALLOWED_ORIGINS }: ServerSettings,
    private readonly address: ServerAddress,
  ) {
    this.named = new Set(ALLOWED_ORIGINS.map((origin) => new URL(origin).origin));
  }

  has(origin: string): boolean {
    return (
      origin === new URL(this.address.public).origin ||
      this.named.has(origin) ||
      LOOPBACK.includes(URL.parse(origin)?.hostname ?? '')
    );
  }
}
