import { type AuthenticatedRequest, type Credential, Takes } from '@farhand/identity';
import {
  Controller,
  type ExecutionContext,
  HttpCode,
  RequestMapping,
  RequestMethod,
  type StreamableFile,
  type Type,
  UseInterceptors,
  applyDecorators,
  createParamDecorator,
} from '@nestjs/common';
import type { z } from 'zod';
import { parseInput } from './input.js';
import { OperationAudit } from './operation-audit.js';
import { OPERATION, type OperationSpec, type Subject, subjectOf } from './operation-spec.js';

/** What a handler is given. `Param` names the parameters in its route. */
export interface Call<Input = undefined, Param extends string = never> {
  input: Input;
  params: Record<Param, string>;
  credential: Credential;
  address: string;
  /** For the handler to fill in: what the audit entry is about. */
  subject: Subject;
}

type Answer<Output> = Output extends z.ZodType
  ? Promise<z.input<Output>>
  : Output extends string[]
    ? Promise<StreamableFile>
    : Promise<void>;
type ParamsOf<Route> = Route extends `${string}:${infer Name}/${infer Rest}`
  ? Name | ParamsOf<Rest>
  : Route extends `${string}:${infer Name}`
    ? Name
    : never;

const AREAS = { admin: 'api/admin', account: 'api/account', person: 'api/console', anyone: 'api' } as const;

/** A controller of operations. Who may call them decides where they are served. */
export function Operations(callers: keyof typeof AREAS): ClassDecorator {
  return applyDecorators(Controller(AREAS[callers]), Takes(callers), UseInterceptors(OperationAudit));
}

/** Declares a route once: its validation, its audit entry and its place in the OpenAPI document all follow. */
export function Operation<
  const Route extends OperationSpec['route'],
  Input extends object | undefined = undefined,
  Output extends OperationSpec['output'] = undefined,
>(spec: Omit<OperationSpec, 'input' | 'output'> & { route: Route; input?: Type<Input>; output?: Output }) {
  return <Handler extends (call: Call<Input, ParamsOf<Route>>) => Answer<Output>>(
    controller: object,
    name: string,
    descriptor: TypedPropertyDescriptor<Handler>,
  ): void => {
    const [method, path] = spec.route.split(' ') as [keyof typeof RequestMethod, string];
    Reflect.defineMetadata(OPERATION, spec, descriptor.value as Handler);
    RequestMapping({ method: RequestMethod[method], path })(controller, name, descriptor);
    HttpCode(spec.output ? 200 : 204)(controller, name, descriptor);
    CallOf(spec.input)(controller, name, 0);
  };
}

const CallOf = (dto: Type<object | undefined> | undefined): ParameterDecorator =>
  createParamDecorator((_, context: ExecutionContext): Call<unknown, string> => {
    const request = context.switchToHttp().getRequest<AuthenticatedRequest>();
    const { method, query, body, credential, ip } = request;
    const input = dto && parseInput(dto as Type<object>, ['GET', 'HEAD'].includes(method) ? query : (body ?? {}));
    const params = request.params as Record<string, string>;
    return { input, params, credential, address: ip, subject: subjectOf(request) };
  })();
