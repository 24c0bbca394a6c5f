import { HttpRefusals, Public, PublicAddress } from '@farhand/identity';
import { forPerson } from '@farhand/protocol';
import {
  type ArgumentsHost,
  type CanActivate,
  Catch,
  Controller,
  type ExceptionFilter,
  type ExecutionContext,
  Injectable,
  UseFilters,
  UseGuards,
  applyDecorators,
} from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { aliasAt } from '../loopback.js';
import { SameOriginGuard } from '../same-origin.guard.js';
import { problemPage, sendPage } from './page.js';

class Moved extends Error {
  constructor(readonly location: string) {
    super(location);
  }
}

/** A browser keeps the cookies of `localhost` and `127.0.0.1` apart, so it is shown pages under only one of them. */
@Injectable()
class OneHostGuard implements CanActivate {
  constructor(private readonly address: PublicAddress) {}

  canActivate(context: ExecutionContext): boolean {
    const { method, headers, url } = context.switchToHttp().getRequest<FastifyRequest>();
    if (method === 'GET' && aliasAt(this.address.public, headers.host)) throw new Moved(this.address.public + url);
    return true;
  }
}

@Catch()
class PageErrorFilter implements ExceptionFilter {
  constructor(
    private readonly refusals: HttpRefusals,
    private readonly address: PublicAddress,
  ) {}

  async catch(thrown: unknown, host: ArgumentsHost): Promise<void> {
    const reply = host.switchToHttp().getResponse<FastifyReply>();
    if (thrown instanceof Moved) {
      void reply.redirect(thrown.location, 303);
      return;
    }
    const { message, next } = forPerson(await this.refusals.prepare(thrown, reply));
    sendPage(reply, problemPage(message, next, `${this.address.public}/sign-in`));
  }
}

/** A controller for a person's browser: it takes no token, refuses other sites' forms, and shows errors as pages. */
export function PageController(path = ''): ClassDecorator {
  const guards = UseGuards(OneHostGuard, SameOriginGuard);
  return applyDecorators(Controller(path), Public(), guards, UseFilters(PageErrorFilter));
}
