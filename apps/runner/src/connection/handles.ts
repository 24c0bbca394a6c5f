import type { InputOf, RunnerOperation, OutputOf } from '@farhand/protocol';
import { DiscoveryService } from '@nestjs/core';
import type { Project } from '../projects/project.js';

export interface RunnerRequest {
  /** Fires when the server no longer wants the answer to a `read`. */
  signal: AbortSignal;
}

export interface ProjectRequest extends RunnerRequest {
  project: Project;
}

type Handler<Op extends RunnerOperation> = (
  input: InputOf<Op>,
  request: Op['scope'] extends 'project' ? ProjectRequest : RunnerRequest,
) => Promise<OutputOf<Op>> | OutputOf<Op>;

export const HandledOperation = DiscoveryService.createDecorator<RunnerOperation>();

/** Makes a provider's method answer an operation. It does not compile unless the method fits the schemas. */
export function Handles<Op extends RunnerOperation>(operation: Op) {
  return <Method extends Handler<Op>>(
    target: object,
    key: string,
    descriptor: TypedPropertyDescriptor<Method>,
  ): void => {
    HandledOperation(operation)(target, key, descriptor);
  };
}
