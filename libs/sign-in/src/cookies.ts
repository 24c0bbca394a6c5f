import { PublicAddress } from '@farhand/identity';
import { Injectable } from '@nestjs/common';
import { parse, serialize } from 'cookie';
import type { FastifyReply, FastifyRequest } from 'fastify';

/** Cookies that no script can read, and that another site's forms do not carry. */
@Injectable()
export class Cookies {
  constructor(private readonly address: PublicAddress) {}

  read(request: FastifyRequest, name: string): string | undefined {
    return parse(request.headers.cookie ?? '')[this.fullName(name)];
  }

  set(reply: FastifyReply, name: string, value: string, lifetimeMs: number): void {
    // Lax, because a host sends the person here from its own site.
    const attributes = { httpOnly: true, sameSite: 'lax', path: '/', secure: this.isSecure } as const;
    void reply.header(
      'set-cookie',
      serialize(this.fullName(name), value, { ...attributes, maxAge: lifetimeMs / 1000 }),
    );
  }

  clear(reply: FastifyReply, name: string): void {
    this.set(reply, name, '', 0);
  }

  private get isSecure(): boolean {
    return this.address.public.startsWith('https:');
  }

  /** `__Host-` keeps sibling domains from planting one. Cookies ignore ports, so the name tells two servers apart. */
  private fullName(name: string): string {
    const { port } = new URL(this.address.public);
    return `${this.isSecure ? '__Host-' : ''}farhand_${name}${port && `_${port}`}`;
  }
}
