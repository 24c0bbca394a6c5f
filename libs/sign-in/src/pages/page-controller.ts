import { HttpRefusals, Public } from '@farhand/identity';
import {
  type ArgumentsHost,
  Catch,
  Controller,
  type ExceptionFilter,
  UseFilters,
  UseGuards,
  applyDecorators,
} from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { SameOriginGuard } from '../same-origin.guard.js';
import { problemPage, sendPage } from './page.js';

@Catch()
class PageErrorFilter implements ExceptionFilter {
  constructor(private readonly refusals: HttpRefusals) {}

  async catch(thrown: unknown, host: ArgumentsHost): Promise<void> {
    const reply = host.switchToHttp().getResponse<FastifyReply>();
    const { message, next } = await this.refusals.prepare(thrown, reply);
    sendPage(reply, problemPage(message, next));
  }
}

/** A controller for a person's browser: it takes no token, refuses other sites' forms, and shows errors as pages. */
export function PageController(path = ''): ClassDecorator {
  return applyDecorators(Controller(path), Public(), UseGuards(SameOriginGuard), UseFilters(PageErrorFilter));
}
