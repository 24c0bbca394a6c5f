import type { Actor } from '@farhand/tooling';
import type { Type } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { z } from 'zod';

export const OPERATION = Symbol('operation');

export interface OperationSpec {
  /** Its name in the audit and in the OpenAPI document. */
  action: string;
  route: `${'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'} ${string}`;
  summary: string;
  /** The query of a GET, and otherwise the body. */
  input?: Type<object | undefined>;
  /** The JSON that it answers with, or a download's media types. Without one, it answers 204. */
  output?: z.ZodType | string[] | undefined;
}

export interface Subject {
  /** For a caller with no token, once the handler knows who it is. */
  by?: Actor;
  target?: string;
  project?: string;
  detail?: string;
}

const subjects = new WeakMap<FastifyRequest, Subject>();

/** It starts as what the path names, so that a failure says what was tried. */
export function subjectOf(request: FastifyRequest): Subject {
  const { project, ...others } = request.params as Record<string, string>;
  const subject = subjects.get(request) ?? { project, target: Object.values(others).join(' ') };
  subjects.set(request, subject);
  return subject;
}
