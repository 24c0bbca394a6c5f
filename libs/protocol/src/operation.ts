import type { z } from 'zod';

/**
 * What may happen to a request whose runner restarted before it answered. A `read` or `repeatable` one is sent
 * again; a `once` one is not, and its caller hears `outcome_unknown`.
 */
export type OperationEffect = 'read' | 'repeatable' | 'once';

export type OperationScope = 'project' | 'runner';

/** Something that a server asks of a runner. Each end checks what the other sent against these schemas. */
export interface RunnerOperation<
  Scope extends OperationScope = OperationScope,
  In extends z.ZodType = z.ZodType,
  Out extends z.ZodType = z.ZodType,
> {
  name: string;
  scope: Scope;
  effect: OperationEffect;
  input: In;
  output: Out;
}

export type InputOf<Op extends RunnerOperation> = z.output<Op['input']>;
export type OutputOf<Op extends RunnerOperation> = z.output<Op['output']>;

export function defineOperation<Scope extends OperationScope, In extends z.ZodType, Out extends z.ZodType>(
  operation: RunnerOperation<Scope, In, Out>,
): RunnerOperation<Scope, In, Out> {
  return operation;
}

/** Something that a runner tells its server unasked. It is dropped while the link is down, so it is only a hint. */
export interface RunnerEvent<Payload extends z.ZodType = z.ZodType> {
  name: string;
  payload: Payload;
}

export function defineEvent<Payload extends z.ZodType>(event: RunnerEvent<Payload>): RunnerEvent<Payload> {
  return event;
}
